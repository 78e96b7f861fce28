"""The sentences in a language model's answer, without what it wraps them in."""

import re

from rejoinder.text.prose import prose_sentences

MIN_WORDS = 3
POINT_SENTENCES = 2  # a claim, and why

_THINKING = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
# An ordinal starts an item, and would be wrong once an earlier item is dropped.
_ORDINAL = re.compile(
    r"(?<!\w )\**\b(?:First|Second|Third|Fourth|Fifth|Last|Final)(?:ly| of all)?\**[,:]\**\s+(\w)"
)
_REASON = re.compile(r"\s+(?:- )?\**Reason\**:\**")
_MARKUP = re.compile(
    r"^\s*(?:\d+[.)]|[-*\u2022#]+)\s+|\*\*[^*]*:\*\*|\*\*[^*]*\*\*:|\*\*|\bClaim: "
)
# A bare denial, such as "That's a misconception." The argument is in the sentence after it.
_DENIAL = re.compile(r"^(?:That|This)(?:['\u2019]s| is)(?: [\w-]+){1,4}[.!](?: |$)")
_WRAPPED = re.compile(r'["\u201c]([^"\u201c\u201d]*)["\u201d]?')
# "Obamacare, also known as the Affordable Care Act (ACA),"
_ALIAS = re.compile(
    r"\b(?P<name>[Tt]he [A-Z][\w-]*(?: (?!of )[\w-]+){0,2}|[A-Z][\w-]*), (?:\w+ )?known as "
    r"(?:the )?(?P<long>[A-Z][\w -]+?)(?: \((?P<short>[A-Z]+)\))?,"
)
# It can name no such study. The rest may stand as reasoning, which saves a rewrite.
_APPEAL = re.compile(
    r"(?:^|(?<=[.!?] ))(?:Studies|Research|Data|Evidence)"
    r"(?: (?:has|have|also|consistently|clearly|repeatedly)){0,2} "
    r"(?:shows?|shown|suggests?|indicates?) that (\w)"
)


def items(answer: str) -> list[list[str]]:
    """Each item's sentences, without marks, headings, lead-ins and openings such as "Sure!"."""
    text = _without_aliases(_REASON.sub("", _THINKING.sub("", answer)))
    lines = _ORDINAL.sub(lambda found: "\n" + found[1].upper(), text).split("\n")
    found = (
        [sentence for sentence in prose_sentences(line) if len(sentence.split()) >= MIN_WORDS]
        for line in map(_bare, lines)
        if not line.endswith(":")
    )
    return list(filter(None, found))


def has_sentence(answer: str) -> bool:
    """Whether another has begun, so that the first has surely ended."""
    return sum(map(len, items(answer))) > 1


def has_points(count: int, answer: str) -> bool:
    found = items(answer)
    return len(found) > count or (len(found) == count and len(found[-1]) > POINT_SENTENCES)


def _without_aliases(text: str) -> str:
    """Another name for the subject has no source, and would cost each sentence that has it."""
    if not (found := _ALIAS.search(text)):
        return text
    name = re.sub("^The ", "the ", found["name"])
    aliases = "|".join(map(re.escape, filter(None, [found["long"], found["short"]])))

    def named(alias: re.Match[str]) -> str:
        return name[0].upper() + name[1:] if alias[0].startswith("The ") else name

    return re.sub(rf"\b(?:[Tt]he )?(?:{aliases})\b", named, text.replace(found[0], found["name"]))


def _bare(line: str) -> str:
    line = " ".join(_MARKUP.sub("", line).split())
    line = wrapped[1] if (wrapped := _WRAPPED.fullmatch(line)) else line
    return _APPEAL.sub(lambda found: found[1].upper(), _DENIAL.sub("", line))
