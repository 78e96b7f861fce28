"""What every system is: a class that turns debates into replies, and says what it needs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.systems import SystemConfig
from rejoinder.errors import UserError
from rejoinder.records import Debate, Passage, Reply, Sentence, cited
from rejoinder.retrieve.retriever import DEFAULT_RETRIEVER, Retriever
from rejoinder.store.root import Result, Root
from rejoinder.store.rows import NetworkRow
from rejoinder.systems.edits import Edits

NO_EVIDENCE = (
    "No evidence was found: no passage shares a content word with the opinion. Say it in other "
    "words, or index documents on its topic with `rejoinder index`."
)


class DeclinedError(UserError):
    """A system has no reply to one debate.

    A user gets the message. In `generate` the reply is empty, and is counted under `reason`.
    """

    def __init__(self, message: str, reason: str = "no_reply") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Request:
    """One debate to answer. Only `generate` sets the last three fields."""

    debate: Debate
    edits: Edits = field(default_factory=Edits)
    typed_turns: tuple[str, ...] = ()  # all of them, uncleaned; the debate has only the newest
    # The passages that the examples stage found, where they stand in for a search: for networks,
    # for released examples, which have no index, and under retrieve.oracle.
    evidence: tuple[Passage, ...] | None = None
    # Its row of the examples table, in the system's `example_columns`.
    example: NetworkRow | None = None
    sample_id: str = ""  # the first of its debate's, unless the system answers `by_sample`


@dataclass(frozen=True)
class Resources:
    """What a system is built from."""

    config: SystemConfig
    root: Root
    settings: Settings
    retriever: Callable[[], Retriever]  # of the newest index, opened when it is first asked for
    model: Result | None = None  # the stage models/<config.model>, for a system that is `trained`
    device: str = "cpu"  # as torch names it
    folder: Path | None = None  # of a model from elsewhere, which stands in for `model`

    @property
    def model_device(self) -> str:
        """Our own networks are served on the CPU, but pretrained models gain from any GPU."""
        return self.settings.run.device if self.device == "cpu" else self.device


class System(ABC):
    """Implement `reply`. Load models in `__init__`, which runs only once the system is wanted."""

    version: ClassVar[int] = 1  # raise it when the same inputs would give other replies
    sections: ClassVar[tuple[str, ...]] = ()  # of the settings, which change its replies
    pretrained_models: ClassVar[tuple[str, ...]] = ()  # the settings that name them
    trained: ClassVar[bool] = False  # it needs a model from `rejoinder train`
    obeys_styles: ClassVar[bool] = False
    obeys_plans: ClassVar[bool] = False
    served: ClassVar[bool] = True  # by `reply` and `serve`; otherwise it is only for comparisons
    rated: ClassVar[bool] = True  # it joins a rating study without being named
    by_sample: ClassVar[bool] = False  # it answers each test sample, and not each debate once
    rank: ClassVar[int] = 100  # the served system with the lowest is the default

    def __init__(self, resources: Resources) -> None:
        self.resources = resources
        self.name, self.settings = resources.config.name, resources.settings

    @abstractmethod
    def reply(self, request: Request) -> Reply:
        """The reply to one debate, or else it raises `DeclinedError`."""

    def replies(self, requests: Iterable[Request]) -> Iterator[Reply | DeclinedError]:
        """One answer for each request, in order. Override it if a batch is faster."""
        for request in requests:
            try:
                yield self.reply(request)
            except DeclinedError as declined:
                yield declined

    def drafts(self, request: Request) -> Iterator[Reply]:
        """The reply so far, each time it grows. Override it if a reply is slow to write."""
        for answer in self.replies([request]):
            if isinstance(answer, DeclinedError):
                raise answer
            yield answer

    @property
    def retriever(self) -> Retriever:
        """Read it anew for each reply, since a server moves on to a new index."""
        return self.resources.retriever()

    @property
    def example_columns(self) -> Sequence[str]:
        """What it reads of a test example. A system that works from text reads none."""
        return ()

    @classmethod
    def lacks(cls, settings: Settings) -> str:
        """How to fetch what it needs, if that is too large to fetch unless the system is named."""
        return ""

    @classmethod
    def fingerprint_settings(cls, settings: Settings) -> dict[str, Any]:
        """The settings that its stored replies depend on."""
        chosen = flatten(settings, *cls.sections) if cls.sections else {}
        if settings.retriever.name != DEFAULT_RETRIEVER:
            chosen |= flatten(settings, "retriever")
        return chosen

    @classmethod
    def fingerprint_files(cls, settings: Settings) -> list[Sequence[str]]:
        """The digests of the files that its stored replies depend on, a list for each kind."""
        if not cls.pretrained_models:
            return []
        from rejoinder.models.pretrained.hub import folder_digests

        return [folder_digests(*map(flatten(settings).__getitem__, cls.pretrained_models))]


def answers(system: System, requests: Iterable[Request]) -> Iterator[Reply | DeclinedError]:
    """The system's replies, checked, for scoring."""
    for answer in system.replies(requests):
        yield answer if isinstance(answer, DeclinedError) else _checked(system.name, answer)


def drafts(system: System, request: Request) -> Iterator[Reply]:
    """One reply as it grows, checked in the same way, for serving."""
    return (_checked(system.name, draft) for draft in system.drafts(request))


def _checked(name: str, reply: object) -> Reply:
    if not isinstance(reply, Reply):
        raise UserError(f"{name} must give a Reply, and gave {type(reply).__name__}.")
    parts: list[tuple[str, type, Iterable[object]]] = [
        ("text", str, [reply.text]),
        ("sentences", Sentence, reply.sentences),
        ("evidence", Passage, reply.evidence),
    ]
    for part, wanted, values in parts:
        if wrong := [type(value).__name__ for value in values if not isinstance(value, wanted)]:
            raise UserError(f"{name} gave {wrong[0]} in its {part}, in place of {wanted.__name__}.")
    evidence = cited((passage, passage.phrases) for passage in reply.evidence)
    sources = {source for sentence in reply.sentences for source in sentence.passage_ids}
    if missing := sources - {passage.passage_id for passage in evidence}:
        raise UserError(f"{name} cites {min(missing)}, which is not in its reply's evidence.")
    return replace(reply, system=name, evidence=evidence)
