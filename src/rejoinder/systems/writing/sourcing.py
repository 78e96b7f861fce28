"""The answer to "What is your source?". A debate keeps only text, so the source is found again."""

import re
from collections.abc import Iterator

from rejoinder.models.pretrained.support import SupportModel
from rejoinder.records import Debate, Passage, Reply, Sentence, cited
from rejoinder.retrieve.retriever import Retriever
from rejoinder.systems.edits import Edits
from rejoinder.systems.evidence.statements import statements
from rejoinder.systems.writing.check import LEAST_SUPPORT
from rejoinder.systems.writing.facts import new_figures
from rejoinder.text.prose import prose_sentences
from rejoinder.text.terms import search_terms
from rejoinder.text.tokens import tokenized

PASSAGES = 5  # that are searched for each sentence
LEAST_SHARED = 0.5  # of a sentence's terms, for a statement to be its source
MAX_SENTENCES = 12
MAX_QUESTION_WORDS = 40  # a longer turn makes a point too, which deserves the answer
NO_SOURCE = "I have no source to give for that, so take it as my own reasoning."

_QUESTION = re.compile(
    r"(?:\b(?:your|any|a) (?:sources?|evidence|proof|citations?|links?)\b(?! (?:of|between)\b)"
    r"|\bsays who|^\W*sources?"
    r"|\b(?:what|where)(?:'s| is| was| are) the (?:sources?|evidence|proof)"
    r"(?: (?:of|for|on|behind) (?:th(?:at|is|ose)|your)\b|(?=\?))"
    r"|\b(?:what|which) (?:sources?|study|article) (?:are you|did you|is that|was that|says)"
    r"|\bwho (?:says|said) (?:that|so)|\bback (?:that|this|it) up"
    r"|\bwhere (?:did|do|are) you (?:get|read|hear)\w* (?:th(?:at|is|ose|ese)|your)"
    r"|\bwhere(?:'s| did| do| does| is| are) th(?:at|is|ose|ese)"
    r"(?: (?:figure|number|claim|quote|stat|statistic)s?)? (?:come |coming )?from)\b[^.?!]*\?",
    re.IGNORECASE,
)
_DEMAND = re.compile(
    r"(?:^|[.?!] )(?:please )?(?:citation needed|prove (?:it|that\W*$)|sources?(?:,? please|\W*$)"
    r"|(?:cite|name|(?:show|give) me) (?:your|a|the) (?:source|article|study|data|evidence))",
    re.IGNORECASE,
)
_LED_QUOTE = re.compile(r": (?:\u201c([^\u201d]+)\u201d|\u2018(.+?[.!\"\u201d])\u2019)")


def asks_for_source(debate: Debate) -> bool:
    speakers = [turn.speaker for turn in debate.history]
    if "other" not in speakers or speakers[-1] != "author":
        return False
    text = debate.history[-1].text
    is_short = len(text.split()) <= MAX_QUESTION_WORDS
    return is_short and bool(_QUESTION.search(text) or _DEMAND.search(text))


def sources_of(
    system: str, reply: str, edits: Edits, retriever: Retriever, support: SupportModel
) -> Reply:
    """Names each document that backs a sentence of the reply, and quotes it."""
    sentences = _sentences(reply)[:MAX_SENTENCES]
    found = {
        statement: passage
        for sentence in sentences
        for statement, passage in _source(sentence, retriever, support)
        if edits.allows(tokenized(f"{_naming(passage)} {statement}"))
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


def _sentences(reply: str) -> list[str]:
    """Its quotes come first, without the words that brought them in."""
    quotes = [double or single for double, single in _LED_QUOTE.findall(reply)]
    rest = _LED_QUOTE.sub(".\n", reply).splitlines()
    return [*quotes, *(sentence for line in rest for sentence in prose_sentences(line))]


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
