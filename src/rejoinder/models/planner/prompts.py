"""An example and its plan, in the tokens of a pretrained sequence-to-sequence model.

Its ids are shifted past our special ones, so that batches and the beam treat them as any words.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rejoinder.config.settings import RealiserSettings
from rejoinder.models.encoding import FIRST_PHRASE, Encoding, Example
from rejoinder.models.reranking import source_sentences
from rejoinder.store.rows import NetworkRow
from rejoinder.store.schemas import AUTHOR, STYLES
from rejoinder.text.tokens import EOS, SPECIAL_TOKENS, detokenize

SHIFT = len(SPECIAL_TOKENS)


@dataclass(frozen=True, kw_only=True)
class PromptEncoding(Encoding):
    """Adds the extras `prompt`, and `reply`, in which EOS ends each sentence."""

    tokenizer: Any
    room: RealiserSettings
    spells_out_plan = True

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*super().columns, "history", "passages"]))

    def __call__(self, rows: Sequence[NetworkRow]) -> list[Example]:
        return [
            replace(e, extras={"prompt": self._prompt(row, e), "reply": self._reply(row, e)})
            for row, e in zip(rows, super().__call__(rows), strict=True)
        ]

    def text(self, example: Example, ids: list[int]) -> str:
        return str(self.tokenizer.decode([token - SHIFT for token in ids])).strip()

    def spellings(self, example: Example, phrases: Iterable[str]) -> list[list[int]]:
        """The usual ones. There are always others."""
        texts = [detokenize(phrase.split()) for phrase in phrases]
        cased = {case for text in texts for case in (text, text.lower(), text.title())}
        return list(filter(None, map(self._ids, sorted(cased))))

    def _prompt(self, row: NetworkRow, example: Example) -> list[int]:
        room = self.room
        chosen = [[slot - FIRST_PHRASE for slot in s.selected] for s in example.sentences]
        plan = [
            f"{STYLES[sentence.style]}: {' ; '.join(row['bank'][at]['tokens'] for at in places)} ."
            for sentence, places in zip(example.sentences, chosen, strict=True)
        ]
        turns = [
            f"{'author' if turn['speaker'] == AUTHOR else 'other'} : {turn['tokens']}"
            for turn in row["history"]
        ]
        evidence = dict.fromkeys(source_sentences(row, (at for places in chosen for at in places)))
        return [
            *self._ids("Argue against the post. Post:"),
            *self._part([row["post"]], room.post_tokens),
            *self._ids("Debate:"),
            *self._part(turns, room.history_tokens, newest=True),
            *self._ids("Evidence:"),
            *self._part(evidence, room.evidence_tokens),
            *self._ids("Plan:"),
            *self._part(plan, room.plan_tokens),
            EOS,
        ]

    def _reply(self, row: NetworkRow, example: Example) -> list[int]:
        """The words that the planner's own realiser would be trained on."""
        ids: list[int] = []
        for given, kept in zip(row["sentences"], example.sentences, strict=False):
            ids += [*self._ids(detokenize(given["tokens"].split()[: len(kept.words) - 1])), EOS]
        return ids[: self.room.reply_tokens]

    def _part(self, texts: Iterable[str], room: int, newest: bool = False) -> list[int]:
        """A word is at least one of its tokens, so no more words than `room` need be read."""
        kept = slice(-room, None) if newest and room else slice(room)
        return self._ids(detokenize(" ".join(texts).split()[kept]))[kept]

    def _ids(self, text: str) -> list[int]:
        """With a space first, so that a word has the same tokens wherever it stands."""
        found = self.tokenizer(f" {text}", add_special_tokens=False)["input_ids"] if text else []
        return [token + SHIFT for token in found]
