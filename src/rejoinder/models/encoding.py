"""A row of the examples table, as the ids that a network reads and writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import ClassVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rejoinder.config.settings import ModelSettings, NetworkSettings
from rejoinder.config.systems import Context, Speakers
from rejoinder.models.pending import pending_extras
from rejoinder.models.reranking import rerank
from rejoinder.models.vocabulary import Numbered, Vocabulary
from rejoinder.store.rows import NetworkRow, Tokens, TurnTokens
from rejoinder.store.schemas import AUTHOR, SPECIAL_SPEAKER, STYLES
from rejoinder.text.tokens import END, EOS, SEP, START, UNK, detokenize

# Every bank opens with two functional phrases.
START_SLOT, END_SLOT, FIRST_PHRASE = range(3)

ContextPart = TurnTokens | Tokens  # what follows the post in the input: a turn or a passage


@dataclass(frozen=True)
class Sentence:
    words: list[int]  # ending in EOS
    style: int
    selected: list[int]  # slots of the bank


@dataclass(frozen=True)
class Example:
    """Id V + i stands for `unknown[i]`, a word of the input or plan that can only be copied."""

    source: list[int]
    speakers: list[int]
    unknown: list[str]
    bank: list[list[int]]
    sentences: list[Sentence]
    keyphrases: list[int] = field(default_factory=list)  # one sequence: see `keyphrase_sequence`
    extras: dict[str, list[int]] = field(default_factory=dict)  # what only one network reads

    @property
    def target(self) -> list[int]:
        return [word for sentence in self.sentences for word in sentence.words]


@dataclass(frozen=True)
class Encoding:
    vocabulary: Vocabulary
    limits: NetworkSettings
    context: Context
    speakers: Speakers
    evidence_sentences: int = 0  # if any, so many reranked sentences stand for the passages
    max_keyphrases: int = 0
    spells_out_plan: ClassVar[bool] = False  # in the input, so the plan must be made first

    @property
    def columns(self) -> list[str]:
        context = [] if self.context == "none" else [self.context]
        return ["post", *context, "bank", "sentences", *["query_source"] * self._reranks]

    @property
    def written(self) -> Vocabulary | None:
        """The vocabulary, unless the network writes in tokens of its own."""
        return None if self.spells_out_plan else self.vocabulary

    @property
    def _copies_plan(self) -> bool:
        return isinstance(self.limits, ModelSettings) and self.limits.copy_plan

    @property
    def _reranks(self) -> bool:
        return self.context == "passages" and self.evidence_sentences > 0

    def __call__(self, rows: Sequence[NetworkRow]) -> list[Example]:
        """Many rows at a time are far faster than one."""
        contexts = list(map(self.context_parts, rows))
        texts = [row["post"] for row in rows]
        for row, context in zip(rows, contexts, strict=True):
            for parts in (context, row["bank"], row["sentences"]):
                texts += [part["tokens"] for part in parts]
            if self._copies_plan:
                texts += [sentence.get("wording") or "" for sentence in row["sentences"]]
        ids, rare = self.vocabulary.number(texts)
        return [self._example(*pair, ids, rare) for pair in zip(rows, contexts, strict=True)]

    def lengths(self, table: pa.Table) -> tuple[list[int], list[int]]:
        """Each row's input and target tokens, without encoding it. A cut target's are a guess."""
        limits = self.limits
        post = pc.count_substring(table["post"], " ").to_numpy() + 1
        context = 0 if self.context == "none" else _listed_tokens(table[self.context])
        inputs = np.minimum(
            post + np.minimum(context, limits.max_context_tokens), limits.max_input_tokens
        )
        targets = np.minimum(_listed_tokens(table["sentences"]), limits.max_target_tokens)
        return inputs.tolist(), targets.tolist()

    def words(self, example: Example, ids: list[int]) -> list[str]:
        tokens = self.vocabulary.tokens
        return [tokens[i] if i < len(tokens) else example.unknown[i - len(tokens)] for i in ids]

    def text(self, example: Example, ids: list[int]) -> str:
        """A written sentence, for people to read."""
        return detokenize(self.words(example, ids))

    def spellings(self, example: Example, phrases: Iterable[str]) -> list[list[int]]:
        """The ids that would write each tokenised phrase, where there are any."""
        ids = {word: at for at, word in enumerate([*self.vocabulary.tokens, *example.unknown])}
        runs = map(str.split, phrases)
        return [[ids[word] for word in run] for run in runs if ids.keys() >= set(run)]

    def _example(
        self, row: NetworkRow, context: list[ContextPart], ids: Numbered, rare: list[str]
    ) -> Example:
        source, speakers = self._unfold(row, context, ids)
        phrases = [ids[phrase["tokens"]] for phrase in row["bank"]]
        wordings = [ids[s.get("wording") or ""] for s in row["sentences"] if self._copies_plan]
        copyable = chain(source, *phrases, *wordings) if self._copies_plan else source
        unknown = dict.fromkeys([word for word in copyable if word < 0])
        extended = {word: len(self.vocabulary) + number for number, word in enumerate(unknown)}
        in_bank = extended if self._copies_plan else {}
        bank = [[START], [END], *(_known(phrase, in_bank) for phrase in phrases)]
        sentences, keyphrases = self._sentences(row, ids, extended), []
        if self.max_keyphrases:
            read = _slots_in(context, row["bank"])
            kept = [replace(s, selected=[at for at in s.selected if at in read]) for s in sentences]
            keyphrases = keyphrase_sequence(bank, kept, self.max_keyphrases)
        planned = [
            (
                sentence.words,
                [_known(own, extended)] if own else [bank[s] for s in sentence.selected],
            )
            for sentence, own in zip(sentences, wordings, strict=False)
        ]
        return Example(
            source=[word if word > 0 else extended[word] for word in source],
            speakers=speakers if self.speakers == "learned" else [SPECIAL_SPEAKER] * len(source),
            unknown=[rare[~word] for word in unknown],
            bank=bank,
            sentences=sentences,
            keyphrases=keyphrases,
            extras=pending_extras(planned) if self._copies_plan else {},
        )

    def context_parts(self, row: NetworkRow) -> list[ContextPart]:
        """Enough of the newest turns, or of the best passages, to fill their room."""
        offered: Sequence[ContextPart] = [] if self.context == "none" else row[self.context]
        if self._reranks:
            offered = rerank(_query(row), row["passages"], self.evidence_sentences)
        order = -1 if self.context == "history" else 1
        parts, room = [], self.limits.max_context_tokens
        for part in offered[::order]:
            if room > 0:
                parts.append(part)
                room -= part["tokens"].count(" ") + 1
        return parts[::order]

    def _unfold(
        self, row: NetworkRow, context: list[ContextPart], ids: Numbered
    ) -> tuple[list[int], list[int]]:
        """The post, then each part of the context after a separator."""
        tokens: list[int] = []
        speakers: list[int] = []
        for part in context:
            words = ids[part["tokens"]]
            tokens += [SEP, *words]
            speaker = cast(int, part.get("speaker", SPECIAL_SPEAKER))  # a passage has none
            speakers += [SPECIAL_SPEAKER] + [speaker] * len(words)
        room = min(self.limits.max_context_tokens, len(tokens))
        first = len(tokens) - room if self.context == "history" else 0
        tokens, speakers = tokens[first : first + room], speakers[first : first + room]
        if tokens:  # a cut turn still needs its separator
            tokens[0], speakers[0] = SEP, SPECIAL_SPEAKER
        post = ids[row["post"]][: self.limits.max_input_tokens - len(tokens)]
        return post + tokens, [AUTHOR] * len(post) + speakers

    def _sentences(
        self, row: NetworkRow, ids: Numbered, extended: dict[int, int]
    ) -> list[Sentence]:
        """As many whole sentences as the limits allow; only a first one is ever cut."""
        room = self.limits.max_target_tokens
        sentences: list[Sentence] = []
        for sentence in row["sentences"][: self.limits.max_sentences]:
            tokens = ids[sentence["tokens"]]
            if sentences and len(tokens) >= room:
                break
            words = [word if word > 0 else extended.get(word, UNK) for word in tokens[: room - 1]]
            selected = [FIRST_PHRASE + phrase for phrase in sentence["selected"]]
            sentences.append(Sentence([*words, EOS], STYLES.index(sentence["style"]), selected))
            room -= len(words) + 1
        return sentences


def _known(words: list[int], extended: dict[int, int]) -> list[int]:
    return words if min(words) > 0 else [w if w > 0 else extended.get(w, UNK) for w in words]


def keyphrase_sequence(bank: list[list[int]], sentences: list[Sentence], most: int) -> list[int]:
    """The phrases that a target selects, in order of first use, parted by EOS and ended by END."""
    slots = list(dict.fromkeys(slot for sentence in sentences for slot in sentence.selected))
    tokens = [word for slot in slots[:most] for word in (*bank[slot], EOS)]
    return [*tokens[:-1], END]


def _query(row: NetworkRow) -> str:
    """The text that found the row's passages, unless that is a target which is withheld."""
    found_by = row["sentences"] if row["query_source"] == "target" else []
    return " ".join(sentence["tokens"] for sentence in found_by) or row["post"]


def _slots_in(context: Sequence[ContextPart], bank: list[Tokens]) -> set[int]:
    """Those of the bank's phrases that the context holds."""
    text = "".join(f" {part['tokens']} " for part in context)
    return {at for at, p in enumerate(bank, FIRST_PHRASE) if f" {p['tokens']} " in text}


def _listed_tokens(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """In each row's turns, passages or sentences, with one more for each to mark its edge."""
    spaces = pc.count_substring(pc.struct_field(pc.list_flatten(column), "tokens"), " ")
    rows = pc.list_parent_indices(column).to_numpy()
    return np.bincount(rows, spaces.to_numpy() + 2, len(column)).astype(np.int64)
