"""A system for the page's tests. Each sentence after its first waits for a file in the root."""

import time

from rejoinder.reply import DeclinedError, Reply, Sentence, System
from rejoinder.text.quotable import quotable_sentences
from rejoinder.text.tokens import tokenized


class Gated(System):
    """Reasons, quotes and sums up."""

    rank = 1
    obeys_plans = True

    def reply(self, request):
        *_, whole = self.drafts(request)
        return whole

    def drafts(self, request):
        debate = request.debate
        last = debate.history[-1].text if debate.history else debate.post
        if not (hits := self.retriever.search(last, 1)):
            raise DeclinedError("Nothing bears on that.")
        ids = (hits[0].passage_id,)
        quote = next(
            s for s in quotable_sentences(hits[0].text) if request.edits.allows(tokenized(s))
        )
        plan = request.edits.plan or (f"It is doubtful that {last} <img src=x>.",)
        sentences = [
            *map(Sentence, plan),
            Sentence(quote, "filler", (), ids, "quote"),
            Sentence("Repairs to the depot had to wait.", "", (), ids, "supported"),
            *(Sentence(f"Think of {phrase}.") for phrase in request.edits.pinned),
        ]
        for end in range(1, len(sentences) + 1):
            text = " ".join(sentence.text for sentence in sentences[:end])
            yield Reply(self.name, text, (*sentences[:end],), (*hits,), ("free trams",), plan=plan)
            while (self.resources.root.path / "wait").exists():
                time.sleep(0.02)
            if "breaks" in last:
                raise DeclinedError("It broke off.")
