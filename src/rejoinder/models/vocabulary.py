"""Words and their ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor

from rejoinder.store.paths import AnyPath
from rejoinder.store.tables import read_rows
from rejoinder.text.stopwords import is_content_word
from rejoinder.text.tokens import SPECIAL_TOKENS

Numbered = dict[str, list[int]]


@dataclass(frozen=True)
class Vocabulary:
    tokens: tuple[str, ...]  # the special ones first

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def _array(self) -> pa.Array:
        return pa.array(self.tokens)

    @cached_property
    def content(self) -> Tensor:
        """[V + 1] true on content words. The last stands for all that are unknown."""
        words = map(is_content_word, self.tokens[len(SPECIAL_TOKENS) :])
        return torch.tensor([False] * len(SPECIAL_TOKENS) + [*words, True])

    def number(self, texts: Iterable[str]) -> tuple[Numbered, list[str]]:
        """Each tokenised text's ids, and the words that have none: word i of those is given ~i.

        Arrow looks words up several times faster than a dict, which would limit the loader.
        """
        distinct = list(dict.fromkeys(filter(None, texts)))
        split = pc.split_pattern(pa.array(distinct, pa.string()), " ")
        ids = pc.index_in(split.values, self._array).fill_null(-1).to_numpy().copy()
        rare = split.values.filter(ids < 0).dictionary_encode()
        ids[ids < 0] = ~rare.indices.to_numpy()
        flat, spans = ids.tolist(), pairwise(split.offsets.to_numpy().tolist())
        numbered = {text: flat[a:b] for text, (a, b) in zip(distinct, spans, strict=True)}
        return numbered | {"": []}, rare.dictionary.to_pylist()


@dataclass(frozen=True)
class VocabularyTable:
    """The result of the vocabulary stage."""

    vocabulary: Vocabulary
    unigram: Tensor  # [V] log-probabilities of the training targets' tokens, add-one smoothed
    vectors: dict[int, Tensor]


def read_vocabulary_table(folder: AnyPath) -> VocabularyTable:
    tokens, counts, vectors = [], [], {}
    for row in read_rows(folder):
        tokens.append(row["token"])
        counts.append(row["target_count"] + 1)
        if row["vector"]:
            vectors[row["id"]] = torch.tensor(row["vector"])
    unigram = (torch.tensor(counts, dtype=torch.float64) / sum(counts)).log().float()
    return VocabularyTable(Vocabulary(tuple(tokens)), unigram, vectors)
