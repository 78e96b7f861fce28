"""What a score is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch


@dataclass(frozen=True)
class Sample:
    """A test sample and a system's output for it. Its texts are tokens joined by spaces."""

    sample_id: str
    thread_id: str
    depth: int  # turns of history
    post: str
    target: str
    references: list[str]  # every target of the same post and history
    output: str
    target_styles: list[str]
    output_styles: list[str]  # empty for a system that plans none
    phrases_said: Sequence[bool] = ()  # whether each planned phrase is in its sentence


@dataclass(frozen=True)
class Answer:
    """One reply to one debate, as plain text, for a pretrained model to judge."""

    post: str
    reply: str
    sentences: Sequence[tuple[str, Sequence[str]]]  # each, with the texts of the passages it cites
    components: Sequence[str]  # the claims and premises of people's replies to that debate


class JudgeModel(NamedTuple):
    """A pretrained model that is yet to be opened."""

    setting: str  # which an error names
    name: str  # on Hugging Face, or a folder
    device: "torch.device"
