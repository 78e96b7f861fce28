"""The answer to "What is your source?". A debate keeps only text, so the source is found again."""

import re
from collections.abc import Iterator

from rejoinder.models.pretrained.support import SupportModel
from rejoinder.records import Debate, Passage, Reply, Sentence, cited
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.evidence.statements import statements
from rejoinder.systems.writing.check import LEAST_SUPPORT
from rejoinder.systems.writing.facts import new_figures
from rejoinder.text.prose import prose_sentences
from rejoinder.text.terms import search_terms

PASSAGES = 5  # that are searched for each sentence
LEAST_SHARED = 0.5  # of a sentence's terms, for a statement to be its source
MAX_SENTENCES = 12
MAX_QUESTION_WORDS = 40  # a longer turn makes a point too, which deserves the answer
NO_SOURCE = "That was my own reasoning, and I have no source for it."

_ASKING = re.compile(
    r"\b(?:your (?:sources?|evidence|proof)|(?:a|any|the) (?:sources?|citation|link|evidence)"
    r"(?: for th(?:at|is)\b| on th(?:at|is)\b|\?| please)|citation needed|says who"
    r"|who (?:says|said) (?:that|so)|prove it|cite (?:your|a|that|it)\b"
    r"|where (?:did|do|does|is|are) .{0,30}(?:get|got|read|hear)\w* (?:that|this|it|those)"
    r"|show me the (?:article|source|study|data|evidence))|^\W*sources?\W*(?:please\W*)?$",
    re.IGNORECASE,
)


def asks_for_source(debate: Debate) -> bool:
    if len(debate.history) < 2 or debate.history[-1].speaker != "author":
        return False
    text = debate.history[-1].text
    return len(text.split()) <= MAX_QUESTION_WORDS and bool(_ASKING.search(text))


def sources_of(system: str, reply: str, retriever: Retriever, support: SupportModel) -> Reply:
    """Names each document that backs a sentence of the reply, and quotes it."""
    sentences = [s for line in reply.splitlines() for s in prose_sentences(line)][:MAX_SENTENCES]
    found = {
        statement: passage
        for sentence in sentences
        for statement, passage in _source(sentence, retriever, support)
    }
    said = [
        sentence
        for statement, passage in found.items()
        for sentence in (
            Sentence(_naming(passage), "filler", (), (passage.passage_id,), "supported"),
            Sentence(statement, "premise", (), (passage.passage_id,), "quote"),
        )
    ] or [Sentence(NO_SOURCE, "filler")]
    evidence = cited((passage, ()) for passage in found.values())
    return Reply(system, " ".join(sentence.text for sentence in said), tuple(said), evidence)


def _source(
    sentence: str, retriever: Retriever, support: SupportModel
) -> Iterator[tuple[str, Passage]]:
    terms = set(search_terms(sentence))
    shares = {
        (statement, hit): len(terms.intersection(search_terms(statement))) / (len(terms) or 1)
        for hit in retriever.search(sentence, PASSAGES)
        for statement in statements(hit.text)
        if not new_figures(sentence, hit.text)
    }
    for statement, hit in sorted(shares, key=lambda one: -shares[one]):
        if shares[statement, hit] >= LEAST_SHARED and (
            sentence in statement or support.chance(statement, sentence) >= LEAST_SUPPORT
        ):
            yield statement, hit
            return


def _naming(passage: Passage) -> str:
    name = f'"{passage.title}"' if passage.title else passage.url
    return (
        f"One source is {name}{f', from {passage.outlet}' if passage.outlet else ''}, which says:"
    )
