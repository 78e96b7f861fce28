"""MinHash sketches (Broder 1997): two agree in about the share of five-word runs their texts do."""

import string
import zlib
from functools import cache
from hashlib import shake_128

import numpy as np
from numpy.typing import NDArray

RUN_WORDS = 5
SKETCH_SIZE = 128
# Texts are compared if they agree in a whole band. At a similarity of 0.7, 0.02% of pairs do not.
BANDS = 32
_BLOCK_RUNS = 2048

# Without marks, a text reads the same whatever its quotes and dashes.
_MARKS_TO_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_WIDE_MARKS = "\u00a0\u2013\u2014\u2018\u2019\u201c\u201d\u2026"


def sketch(text: str) -> NDArray[np.int32]:
    """The least value that each of SKETCH_SIZE hash functions takes on the text's runs."""
    runs = _run_hashes(text)
    factors = _odd_numbers(SKETCH_SIZE).astype(np.uint32)[:, None]
    blocks = (runs[start : start + _BLOCK_RUNS] for start in range(0, len(runs), _BLOCK_RUNS))
    least: NDArray[np.uint32] = np.min([(factors * block).min(axis=1) for block in blocks], axis=0)
    return least.view(np.int32)


def _run_hashes(text: str) -> NDArray[np.uint32]:
    for mark in _WIDE_MARKS:
        text = text.replace(mark, " ")
    words = text.lower().encode().translate(_MARKS_TO_SPACES).split()
    words += [b""] * (RUN_WORDS - len(words))
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    runs = np.convolve(hashes, _odd_numbers(RUN_WORDS), "valid")
    return (runs >> np.uint64(32)).astype(np.uint32)


@cache
def _odd_numbers(count: int) -> NDArray[np.uint64]:
    """From a hash function, since NumPy's random streams may change between its versions."""
    drawn: NDArray[np.uint64] = np.frombuffer(shake_128(b"%d" % count).digest(8 * count), "<u8")
    return drawn | np.uint64(1)
