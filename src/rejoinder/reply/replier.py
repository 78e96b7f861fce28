"""From an opinion to a reply, by any system that a root has."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from textwrap import shorten
from threading import Lock
from typing import TYPE_CHECKING

from rejoinder.config.files import locate, shipped
from rejoinder.config.systems import load_system
from rejoinder.context import continuing
from rejoinder.corpus.claims import opinion_of
from rejoinder.corpus.turns import query_text
from rejoinder.errors import UserError
from rejoinder.models.pretrained import UnavailableError, is_installed
from rejoinder.reply import quoting
from rejoinder.reply.debate import Turn, debate_sample, turns_of
from rejoinder.reply.edits import Edits, checked_edits
from rejoinder.reply.quoting import REBUTTAL, RETRIEVAL
from rejoinder.reply.result import Reply
from rejoinder.retrieve.library import Library
from rejoinder.store.schemas import AUTHOR, Row
from rejoinder.systems.quotes import Allows, Quote, quotes_of, unsaid
from rejoinder.text.styles import load_styles

if TYPE_CHECKING:
    from rejoinder.models.folder import Model
    from rejoinder.systems.rebuttal import Rebutter

DEMO_NOTE = "The demo's articles are model-written: their people, places and figures are made up."
RETRIEVAL_NOTE = (
    "Quoted from the passage that best matches the words. It may agree with the opinion."
)
REBUTTAL_NOTE = 'Quoted, as a model takes it to go against: "{claim}"'
NO_REBUTTAL_NOTE = 'The closest evidence, though a model found none against: "{claim}"'
NO_EVIDENCE = (
    "No evidence was found: no passage shares a content word with the opinion. Say it in other "
    "words, or index documents on its topic with `rejoinder prepare index`."
)
SHOWN_CLAIM = 200  # characters

_BEST_FIRST = ("pretrained-realiser", "multi-speaker", "multi")


class Replier:
    """Opens a root's index once, and each model when it is first asked for.

    `config` and `overrides` are as the commands' --config and --set. Threads may share a replier:
    it answers them in turn. A request that cannot be answered raises `UserError`.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] = "rejoinder-out",
        *,
        config: str | os.PathLike[str] | None = None,
        overrides: Iterable[str] = (),
    ) -> None:
        assignments = [overrides] if isinstance(overrides, str) else [*overrides]
        context = continuing(os.fspath(root), None, Path(config) if config else None, assignments)
        self._settings, self._demo = context.settings, context.demo
        index = context.root.require("index", "prepare index --news FOLDER")
        self._library = Library(context.root, index, context.settings)
        self._styles = load_styles(locate("style", context.settings.examples.styles))
        self._trained = {
            name: result
            for name in _planners()
            if (result := context.root.current(f"models/{name}"))
        }
        self._models: dict[str, Model] = {}
        self._lock = Lock()

    @property
    def systems(self) -> tuple[str, ...]:
        """Those that can reply here, best first."""
        names = *quoting.SYSTEMS, *self._trained
        return tuple(n for n in names if is_installed() or not load_system(n).pretrained_models)

    def reply(
        self,
        opinion: str,
        history: Sequence[Turn | str] = (),
        *,
        system: str | None = None,
        pin: Iterable[str] = (),
        ban: Iterable[str] = (),
        styles: Mapping[int, str] | None = None,
    ) -> Reply:
        """`styles` are by sentence, from 1. By default, the best system that can obey replies."""
        turns = turns_of([history] if isinstance(history, str) else history)
        sample = debate_sample(opinion, turns, self._settings.samples.max_turns)
        edits = checked_edits(pin, ban, styles or {})
        name, notes = self._chosen(system, edits), []
        with self._lock:
            if name == REBUTTAL and (why := self._why_no_rebutter):
                if system:
                    raise UserError(f"{why} The system {RETRIEVAL} needs no model.")
                name, notes = RETRIEVAL, [f"{REBUTTAL} is not available. {why}"]
            if name == REBUTTAL:
                reply = self._rebutted(sample, turns, edits)
            elif name == RETRIEVAL:
                reply = self._retrieved(sample, turns, edits)
            else:
                reply = self._planned(name, sample, edits)
        return replace(reply, notes=(*reply.notes, *notes, *[DEMO_NOTE] * self._demo))

    def _chosen(self, system: str | None, edits: Edits) -> str:
        if not system:
            planners = (name for name in self.systems if name in self._trained)
            name = next(planners, RETRIEVAL) if edits.styles else self.systems[0]
        else:
            name = load_system(system.strip()).name
        if name in quoting.SYSTEMS and edits.styles:
            raise UserError(f"{name} quotes, so it cannot set a style. Choose a planner.")
        if name in (*quoting.SYSTEMS, *self._trained):
            return name
        if name in _planners():
            raise UserError(f"{name} is not trained in this root. Run `rejoinder train {name}`.")
        raise UserError(f"{name} is only for comparisons. Choose from: {', '.join(self.systems)}.")

    def _retrieved(self, sample: Row, turns: Sequence[Turn], edits: Edits) -> Reply:
        """The best passage that the debate has not had. Only its search can follow the debate."""
        answer = [turn["text"] for turn in sample["history"][-1:] if turn["speaker"] == AUTHOR]
        passages, allows = self._evidence([*answer, opinion_of(sample)]), _quotable(turns, edits)
        quotes = next(filter(None, (list(quotes_of(p, allows)) for p in passages)), [])
        return self._quoted(RETRIEVAL, quotes, passages, edits, RETRIEVAL_NOTE)

    def _rebutted(self, sample: Row, turns: Sequence[Turn], edits: Edits) -> Reply:
        found = self._rebutter.rebut(sample, _quotable(turns, edits))
        if not found.passages:
            raise UserError(NO_EVIDENCE)
        verdict = REBUTTAL_NOTE if found.opposed else NO_REBUTTAL_NOTE
        note = verdict.format(claim=shorten(found.claim, SHOWN_CLAIM, placeholder=" ..."))
        return self._quoted(REBUTTAL, found.quotes, found.passages, edits, note)

    def _quoted(
        self, name: str, quotes: list[Quote], passages: list[Row], edits: Edits, note: str
    ) -> Reply:
        holding, settings = self._library.holding, self._settings.examples
        reply = quoting.quoted_reply(name, quotes, passages, edits, holding, settings, self._styles)
        return replace(reply, notes=(note,))

    def _planned(self, name: str, sample: Row, edits: Edits) -> Reply:
        from rejoinder.reply.planning import planned_reply

        passages = self._evidence([query_text(sample, self._settings)])
        model, holding = self._model(name), self._library.holding
        return planned_reply(name, model, sample, passages, edits, holding, self._settings)

    def _evidence(self, texts: Sequence[str]) -> list[Row]:
        found = {p["passage_id"]: p for text in texts for p in self._library.search(text)}
        if not found:
            raise UserError(NO_EVIDENCE)
        return list(found.values())

    @cached_property
    def _rebutter(self) -> "Rebutter":
        import torch

        from rejoinder.systems.rebuttal import Rebutter

        return Rebutter(self._library, self._settings.rebuttal, torch.device("cpu"))

    @cached_property
    def _why_no_rebutter(self) -> str:
        """Asked once, since a download that fails can be slow to."""
        try:
            self._rebutter  # noqa: B018
        except UnavailableError as error:
            return str(error)
        return ""

    def _model(self, name: str) -> "Model":
        """On the CPU, where one reply is quick."""
        if name not in self._models:
            import torch

            from rejoinder.models.folder import load_model

            self._models[name] = load_model(self._trained[name].data, torch.device("cpu"))
        return self._models[name]


def _quotable(turns: Sequence[Turn], edits: Edits) -> Allows:
    fresh = unsaid(turn.text for turn in turns)
    return lambda tokens: edits.allows(tokens) and fresh(tokens)


def _planners() -> list[str]:
    systems = map(load_system, dict.fromkeys([*_BEST_FIRST, *shipped("systems")]))
    return [system.name for system in systems if system.plans and not system.weights]
