"""From an opinion to a reply, by any system that a root has."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from rejoinder.config.files import locate, shipped
from rejoinder.config.systems import load_system
from rejoinder.context import continuing
from rejoinder.errors import UserError
from rejoinder.reply import quoting
from rejoinder.reply.debate import Turn, debate_sample, turns_of
from rejoinder.reply.edits import Edits, checked_edits
from rejoinder.reply.library import Library
from rejoinder.reply.result import Reply
from rejoinder.store.schemas import AUTHOR, Row
from rejoinder.text.styles import load_styles

if TYPE_CHECKING:
    from rejoinder.model.folder import Model

DEMO_NOTE = "The demo's articles are model-written: their people, places and figures are made up."

_BEST_FIRST = ("multi-speaker", "multi")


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
        self._library = Library(context.root, context.settings)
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
        return quoting.NAME, *self._trained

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
        name = self._chosen(system, edits)
        with self._lock:
            if name == quoting.NAME:
                reply = self._quoted(sample, turns, edits)
            else:
                reply = self._planned(name, sample, edits)
        return replace(reply, notes=(*reply.notes, DEMO_NOTE)) if self._demo else reply

    def _chosen(self, system: str | None, edits: Edits) -> str:
        if not system:
            return next(iter(self._trained), quoting.NAME) if edits.styles else quoting.NAME
        name = load_system(system.strip()).name
        if name in self.systems:
            return name
        if name in _planners():
            raise UserError(f"{name} is not trained in this root. Run `rejoinder train {name}`.")
        raise UserError(f"{name} is only for comparisons. Choose from: {', '.join(self.systems)}.")

    def _quoted(self, sample: Row, turns: Sequence[Turn], edits: Edits) -> Reply:
        """It reads nothing, so only its search can follow the debate."""
        answer = [turn["text"] for turn in sample["history"][-1:] if turn["speaker"] == AUTHOR]
        passages, holding = self._evidence(sample, edits, answer), self._library.holding
        settings = self._settings.examples
        return quoting.quoted_reply(turns, passages, edits, holding, settings, self._styles)

    def _planned(self, name: str, sample: Row, edits: Edits) -> Reply:
        from rejoinder.reply.planning import planned_reply

        passages, holding = self._evidence(sample, edits), self._library.holding
        model = self._model(name)
        return planned_reply(name, model, sample, passages, edits, holding, self._settings)

    def _evidence(self, sample: Row, edits: Edits, first: Sequence[str] = ()) -> list[Row]:
        """The opinion's passages, after those of the texts in `first`, less any banned phrase."""
        texts = [*first, f"{sample['title']}\n{sample['post']}"]
        found = {p["passage_id"]: p for text in texts for p in self._library.search(text)}
        if not found:
            raise UserError(
                "No evidence was found: no passage shares a content word with the opinion. Say it "
                "in other words, or index documents on its topic with `rejoinder prepare index`."
            )
        return [p | {"phrases": list(filter(edits.allows, p["phrases"]))} for p in found.values()]

    def _model(self, name: str) -> "Model":
        """On the CPU, where one reply is quick."""
        if name not in self._models:
            import torch

            from rejoinder.model.folder import load_model

            self._models[name] = load_model(self._trained[name].data, torch.device("cpu"))
        return self._models[name]


def _planners() -> list[str]:
    systems = map(load_system, dict.fromkeys([*_BEST_FIRST, *shipped("systems")]))
    return [system.name for system in systems if system.kind == "planner" and not system.weights]
