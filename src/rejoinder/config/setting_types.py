"""The kinds of value that a setting can take. config/load.py checks a value by its kind."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, NewType


@dataclass(frozen=True)
class Range:
    low: float
    high: float = math.inf


_LARGEST = 2**31 - 1  # Spark's integers

Count = Annotated[int, Range(0, _LARGEST)]
Size = Annotated[int, Range(1, _LARGEST)]
Share = Annotated[float, Range(0, 1)]
Weight = Annotated[float, Range(0)]
SystemName = NewType("SystemName", str)  # a system's name, or the path of a .py file
Precision = Literal["auto", "fp32", "bf16", "fp16"]
Negatives = Literal["easy", "hard"]
Url = NewType("Url", str)  # http or https, without credentials; or empty
