"""The planners. A user's edits are laid over the network's own plan before it writes."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby

from rejoinder.records import Reply
from rejoinder.retrieve.retriever import passages_holding
from rejoinder.store.schemas import NO_PASSAGE
from rejoinder.systems.networks import NetworkInput, NetworkSystem, no_evidence
from rejoinder.systems.system import DeclinedError, Request, System
from rejoinder.text.terms import holds_any_form
from rejoinder.text.tokens import tokenized


class PlannerSystem(NetworkSystem):
    """A network that picks each sentence's style and phrases, and then writes it."""

    obeys_styles = True
    rank = 50
    note = "Written by a model. The sources back the planned phrases, not the sentences."

    def replies(self, requests: Iterable[Request]) -> Iterator[Reply | DeclinedError]:
        """Only requests without edits can share a batch."""
        for edited, run in groupby(requests, key=lambda request: bool(request.edits)):
            answer = partial(System.replies, self) if edited else self.decode
            yield from answer(run)

    def reply(self, request: Request) -> Reply:
        if not request.edits:
            return self.decode_one(request)
        from rejoinder.systems.edited_plans import edited_draft

        if not (given := self.network_input(request)):
            raise no_evidence()
        banked = {phrase["tokens"] for phrase in given.row["bank"]}
        notes = [
            f"No passage was found for the pinned '{phrase}', so it has no source."
            for phrase in request.edits.pinned
            if phrase not in banked and self._add_to_bank(phrase, given) == NO_PASSAGE
        ]
        draft = edited_draft(self.model, given.row, request.edits, self.settings.search)
        return self.cite(draft, given, *notes)

    def _add_to_bank(self, phrase: str, given: NetworkInput) -> str:
        """Returns its source: a passage already found that holds it, or else one in the index."""
        at_hand = [p for p in given.passages if holds_any_form(tokenized(p.text), phrase)]
        found = (at_hand or passages_holding(self.retriever, phrase))[:1]
        given.passages.extend(found)
        source = found[0].passage_id if found else NO_PASSAGE
        given.row["bank"].append({"passage_id": source, "tokens": phrase})
        return source
