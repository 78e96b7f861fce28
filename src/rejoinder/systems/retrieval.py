"""The system `retrieval`."""

from collections.abc import Sequence
from typing import Any

from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.records import Debate, Passage, Reply
from rejoinder.retrieve.retriever import distinct, search_by_sentence
from rejoinder.systems.quoting import QuotingSystem, quotable, quotes_of
from rejoinder.systems.system import Request

NOTE = "Quoted from the passage that best matches the words. It may agree with the opinion."

_QUERY_SETTINGS = ("content_words_over", "distinct_words_over", "per_query", "passages")


class Retrieval(QuotingSystem):
    """The best passage that the debate has not had, quoted."""

    version = 2
    sections = ("examples",)
    rank = 20

    def reply(self, request: Request) -> Reply:
        passages = self._search(request.debate) if request.evidence is None else request.evidence
        allows = quotable(request)
        quotes = next(filter(None, (list(quotes_of(p, allows)) for p in passages)), [])
        return self.quoted(quotes, passages, request.edits, NOTE)

    def _search(self, debate: Debate) -> Sequence[Passage]:
        """If the author had the last word, that is searched for first."""
        answer = [turn.text for turn in debate.history[-1:] if turn.speaker == "author"]
        return distinct(
            hit
            for text in [*answer, debate.opinion]
            for hit in search_by_sentence(self.retriever, text, self.settings.retrieve)
        )

    @classmethod
    def fingerprint_settings(cls, settings: Settings) -> dict[str, Any]:
        every = flatten(settings, "retrieve")
        querying = {key: every[key] for key in (f"retrieve.{name}" for name in _QUERY_SETTINGS)}
        return super().fingerprint_settings(settings) | querying
