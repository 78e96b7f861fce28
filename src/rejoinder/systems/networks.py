"""What the systems that run a trained network have in common."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.switches import recorded
from rejoinder.corpus.examples import build_input
from rejoinder.corpus.turns import query_text, turn_phrases
from rejoinder.errors import UserError
from rejoinder.records import Debate, Passage, Reply, Turn, cited
from rejoinder.retrieve.retriever import search_by_sentence
from rejoinder.store.rows import NetworkRow, PassagePhrases
from rejoinder.systems.system import NO_EVIDENCE, DeclinedError, Request, Resources, System
from rejoinder.text.casing import recased, usual_cases
from rejoinder.text.tokens import tokenized

if TYPE_CHECKING:
    from rejoinder.models.decoding.drafts import Draft


class NetworkInput(NamedTuple):
    row: NetworkRow  # the columns of an example that a network reads
    passages: list[Passage]  # that its bank and its passages came from
    debate: Debate


class NetworkSystem(System):
    """torch is imported only as one is built, since listing the systems must stay quick."""

    trained = True
    note: ClassVar[str]  # for the reader of each reply

    def __init__(self, resources: Resources) -> None:
        import torch

        from rejoinder.models.decoding.hybrid import HybridRules
        from rejoinder.models.folder import load_model

        super().__init__(resources)
        folder = resources.folder or (resources.model.data if resources.model else None)
        assert folder
        model = load_model(folder, torch.device(resources.device))
        encoding = replace(model.encoding, speakers=resources.config.speakers)
        self.model, hybrid = replace(model, encoding=encoding), self.settings.hybrid
        self._hybrid = HybridRules.of(hybrid, encoding.vocabulary) if hybrid.enabled else None

    @property
    def example_columns(self) -> Sequence[str]:
        return self.model.encoding.columns

    def decode(self, requests: Iterable[Request]) -> Iterator[Reply | DeclinedError]:
        """The network's own replies, in batches."""
        from rejoinder.models.decoding.drafts import network_replies

        if self._hybrid and self.model.encoding.spells_out_plan:
            raise UserError(
                f"The hybrid beam counts whole words, which {self.name} does not write."
            )
        inputs, ahead = tee(map(self.network_input, requests))
        rows = (given.row for given in ahead if given)
        size = self.settings.run.decode_batch_on(self.model.network.device.type)
        search, oracle = self.settings.search, self.resources.config.oracle
        drafts = network_replies(rows, self.model, search, size, self._hybrid, oracle)
        for given in inputs:
            yield self.cite(next(drafts), given) if given else no_evidence()

    replies = decode

    def decode_one(self, request: Request) -> Reply:
        (answer,) = self.decode([request])
        if isinstance(answer, DeclinedError):
            raise answer
        return answer

    def network_input(self, request: Request) -> NetworkInput | None:
        """A test example as it is stored, or else the same made anew. None without evidence."""
        if request.example is not None:
            return NetworkInput(request.example, list(request.evidence or ()), request.debate)
        debate, edits, settings = request.debate, request.edits, self.settings
        found = search_by_sentence(self.retriever, query_text(debate, settings), settings.retrieve)
        if not found:
            return None
        passages = [
            PassagePhrases(
                passage_id=p.passage_id, tokens=tokenized(p.text), phrases=edits.allowed(p.phrases)
            )
            for p in found
        ]
        spoken = [p for p in edits.allowed(turn_phrases(debate, settings)) if p not in edits.pinned]
        given = build_input(debate, passages, settings.examples, spoken)
        return NetworkInput({**given, "query_source": "post", "sentences": []}, [*found], debate)

    def cite(self, draft: "Draft", given: NetworkInput, *notes: str) -> Reply:
        """The draft as a reply, with the passages that its ids stand for."""
        if self.settings.search.restore_case:
            draft = _with_capitals(draft, given)
        passages = {passage.passage_id: passage for passage in given.passages}
        origins = {phrase["tokens"]: phrase["passage_id"] for phrase in given.row["bank"]}
        planned = [phrase for sentence in draft.sentences for phrase in sentence.phrases]
        evidence = cited(
            (passages[source], [phrase for phrase in planned if origins[phrase] == source])
            for source in draft.passage_ids
        )
        return Reply(
            system=self.name,
            text=draft.text,
            sentences=draft.sentences,
            evidence=evidence,
            bank=tuple(origins),
            notes=(self.note, *notes),
            keyphrases=draft.keyphrases,
        )

    @classmethod
    def fingerprint_settings(cls, settings: Settings) -> dict[str, Any]:
        """Its test examples come with their evidence, so the retriever plays no part."""
        return recorded(flatten(settings, "search", *["hybrid"] * settings.hybrid.enabled))

    @classmethod
    def fingerprint_files(cls, settings: Settings) -> list[Sequence[str]]:
        """Its model's folder holds all of its weights, the pretrained ones too."""
        return []


def _with_capitals(draft: "Draft", given: NetworkInput) -> "Draft":
    """A title is left out, since it may give every word a capital."""
    read: list[Turn | Passage] = [*given.debate.history, *given.passages]
    cases = usual_cases([given.debate.post, *(part.text for part in read)])
    sentences = tuple(replace(s, text=recased(s.text, cases)) for s in draft.sentences)
    return replace(draft, text=recased(draft.text, cases), sentences=sentences)


def no_evidence() -> DeclinedError:
    return DeclinedError(NO_EVIDENCE, "no_evidence")
