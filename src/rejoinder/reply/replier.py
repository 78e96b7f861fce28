"""From an opinion to a reply, by any system that a root has."""

import os
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Lock

from rejoinder.config.plugins import is_python_file
from rejoinder.config.systems import SystemConfig, load_system, system_names
from rejoinder.context import continuing, holds_demo
from rejoinder.corpus.opinions import clean_debate, turns_of
from rejoinder.corpus.points import points_of
from rejoinder.errors import UserError, unknown
from rejoinder.models.pretrained import UnavailableError
from rejoinder.progress import warn
from rejoinder.records import Reply, Turn
from rejoinder.reply.arguments import checked_edits
from rejoinder.retrieve.retriever import Retriever, open_retriever
from rejoinder.staleness import intended_model
from rejoinder.store.root import Result
from rejoinder.systems.edits import Edits
from rejoinder.systems.evidence.finder import EvidenceFinder
from rejoinder.systems.evidence.listing import Evidence, listed
from rejoinder.systems.folders import folder_system, is_folder
from rejoinder.systems.registry import Offer, is_served, offer, rank, system_class
from rejoinder.systems.system import Request, Resources, System, drafts

DEMO_NOTE = "The demo's articles are model-written: their people, places and figures are made up."


class Replier:
    """Opens a root's index, again whenever it changes, and each system when it is first wanted.

    `config` and `overrides` are as the commands' --config and --set, and `systems` are .py files
    of one's own, or models' folders. Threads may share a replier: it writes replies in turn, and
    finds evidence meanwhile. A request that cannot be answered raises `UserError`.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] = "rejoinder-out",
        *,
        config: str | os.PathLike[str] | None = None,
        overrides: Iterable[str] = (),
        systems: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        assignments = [overrides] if isinstance(overrides, str) else [*overrides]
        context = continuing(os.fspath(root), None, Path(config) if config else None, assignments)
        self._root, self._settings = context.root, context.settings
        files = [systems] if isinstance(systems, str | os.PathLike) else systems
        self._context = context
        self._added: dict[str, SystemConfig] = {}
        self._folders: dict[str, Path] = {}
        for reference in files:
            self._add(os.fspath(reference))
        self._index = self._root.require("index", "index FOLDER")
        self._retriever = open_retriever(self._root, self._index, self._settings)
        self._opened: dict[str, System | UnavailableError] = {}
        self._lock, self._evidence_lock = Lock(), Lock()
        self._loading = Lock()  # transformers cannot load in two threads at once
        self._searched: tuple[Result, Retriever] | None = None

    @property
    def root(self) -> str:
        return str(self._root.path)

    @property
    def systems(self) -> tuple[str, ...]:
        """Those that can reply here, best first."""
        return tuple(config.name for config in self._ranked)

    @property
    def own_systems(self) -> tuple[str, ...]:
        """The names of the files and folders that it was given."""
        return tuple(self._added)

    def obeys_styles(self, system: str) -> bool:
        return system_class(self._config(system)).obeys_styles

    def offer(self, system: str) -> Offer:
        return offer(self._config(system), self._root, self._settings)

    def reply(
        self,
        opinion: str,
        history: Sequence[Turn | str] = (),
        *,
        system: str | None = None,
        pin: Iterable[str] = (),
        ban: Iterable[str] = (),
        styles: Mapping[int, str] | None = None,
        plan: Iterable[str] = (),
    ) -> Reply:
        """`styles` are by sentence, from 1. By default, the best system that can obey replies."""
        *_, whole = self.stream(
            opinion, history, system=system, pin=pin, ban=ban, styles=styles, plan=plan
        )
        return whole

    def stream(
        self,
        opinion: str,
        history: Sequence[Turn | str] = (),
        *,
        system: str | None = None,
        pin: Iterable[str] = (),
        ban: Iterable[str] = (),
        styles: Mapping[int, str] | None = None,
        plan: Iterable[str] = (),
    ) -> Generator[Reply, None, None]:
        """As `reply`, but gives the reply so far each time it grows. The last one is whole."""
        request = self._request(opinion, history, checked_edits(pin, ban, styles or {}, plan))
        with self._lock:
            self._follow_index()
            edits = request.edits
            chosen, notes = (self._named(system, edits), []) if system else self._best(edits)
            notes += [DEMO_NOTE] * holds_demo(self._root)
        growing = drafts(chosen, request)
        while True:
            with self._lock:  # not held between drafts, since a caller may never ask for the next
                draft = next(growing, None)
            if draft is None:
                return
            yield replace(draft, notes=(*draft.notes, *notes))

    def evidence(self, opinion: str, history: Sequence[Turn | str] = ()) -> Evidence:
        """The statements against the opinion and for it. Either side may be empty."""
        points = points_of(self._request(opinion, history, Edits()).debate)
        with self._evidence_lock:
            found = self._finder.find(self._evidence_retriever(), points, ["against", "for"])
        sides = listed(points, found)
        return replace(sides, notes=(*sides.notes, *[DEMO_NOTE] * holds_demo(self._root)))

    def _add(self, reference: str) -> None:
        if is_python_file(reference) or not is_folder(reference):
            own = load_system(reference)
        else:
            own, folder = folder_system(reference)
            if self._folders.setdefault(own.name, folder) != folder:
                raise UserError(f"Two of the folders hold a model of {own.name}. Give one.")
        system_class(own)  # so that a mistake in the file is reported now
        self._added[own.name] = own

    def _request(self, opinion: str, history: Sequence[Turn | str], edits: Edits) -> Request:
        turns = turns_of([history] if isinstance(history, str) else history)
        debate = clean_debate(opinion, turns, self._settings.samples.max_turns)
        return Request(debate, edits, tuple(turn.text for turn in turns))

    @cached_property
    def _finder(self) -> EvidenceFinder:
        with self._loading:
            return EvidenceFinder(self._settings, self._settings.run.device)

    def _evidence_retriever(self) -> Retriever:
        """One of its own, since a reply may be using the other."""
        index = self._root.current("index") or self._index
        if not self._searched or self._searched[0] != index:
            self._searched = index, open_retriever(self._root, index, self._settings)
        return self._searched[1]

    def _follow_index(self) -> None:
        """While a new index is being made, the one that is open goes on answering."""
        index = self._root.current("index")
        if index and index != self._index:
            self._retriever = open_retriever(self._root, index, self._settings)
            self._index = index

    def _named(self, name: str, edits: Edits) -> System:
        config = self._config(name)
        if not is_served(config):
            choices = ", ".join(self.systems)
            raise UserError(f"{config.name} is only for comparisons. Choose from: {choices}.")
        if refusal := _refusal(system_class(config), edits):
            raise UserError(f"{config.name} {refusal}")
        if not self._is_ready(config):
            raise UserError(
                f"{config.name} is not trained in this root. Run `rejoinder train {config.model}`."
            )
        if isinstance(opened := self._open(config), UnavailableError):
            raise UserError(f"{opened} The system retrieval needs no model.")
        return opened

    def _best(self, edits: Edits) -> tuple[System, list[str]]:
        """The first that opens, and a note on each better one that did not."""
        notes: list[str] = []
        for config in self._ranked:
            if _refusal(kind := system_class(config), edits):
                continue
            if config.name not in self._opened and (lacking := kind.lacks(self._settings)):
                notes.append(lacking)
            elif isinstance(opened := self._open(config), System):
                return opened, notes[::-1]
            else:
                notes.append(f"{config.name} is not available. {opened}")
        if edits.plan:
            raise UserError(" ".join(["The systems here cannot follow a plan.", *notes]))
        advice = (
            "The systems here cannot set a style. Train a planner with `rejoinder train multi`."
        )
        raise UserError(" ".join([advice, *notes]))

    def _config(self, name: str) -> SystemConfig:
        """A request may come from the network, so it names a system and never a file to run."""
        name = name.strip().lower()
        if name in self._added:
            return self._added[name]
        if is_python_file(name):
            raise unknown("system", name, self.systems)
        return load_system(name)

    @cached_property
    def _ranked(self) -> list[SystemConfig]:
        """A package whose system does not load must not stop the others from replying."""
        ready = []
        for name in dict.fromkeys([*system_names(), *self._added]):
            try:
                if is_served(config := self._config(name)) and self._is_ready(config):
                    ready.append(config)
            except UserError as error:
                warn(f"{name} is left out. {error}")
        return sorted(ready, key=rank)

    def _is_ready(self, config: SystemConfig) -> bool:
        needs_model = system_class(config).trained and config.name not in self._folders
        return not needs_model or self._root.current(f"models/{config.model}") is not None

    def _open(self, config: SystemConfig) -> System | UnavailableError:
        """On the CPU, where one reply is quick. A failure is kept, as a download fails slowly."""
        if config.name not in self._opened:
            folder = self._folders.get(config.name)
            model = None if folder else intended_model(self._context, config.model)
            resources = Resources(
                config, self._root, self._settings, lambda: self._retriever, model, folder=folder
            )
            try:
                with self._loading:
                    self._opened[config.name] = system_class(config)(resources)
            except UnavailableError as error:
                self._opened[config.name] = error
        return self._opened[config.name]


def _refusal(kind: type[System], edits: Edits) -> str:
    if edits.plan and not kind.obeys_plans:
        return "cannot follow a plan. Choose writer."
    if edits.styles and not kind.obeys_styles:
        return "cannot set a style. Choose a planner, or writer."
    return ""
