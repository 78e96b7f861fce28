"""The figures of a text, each in one spelling, so that two texts' can be compared."""

import re

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split(), start=1)} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_IN_WORDS = re.compile(rf"\b(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_VALUES)})(?=fold\b|\b)")
_UNIT = r"(?:%|(?:hundred|thousand|[a-z]+illion|dozen|fold)\b)"
_FIGURE = re.compile(
    rf"\d+(?:[.,]\d+)*(?:[- ]?{_UNIT})*|[\u00bc-\u00be]|\b{_UNIT}"
    r"|\b(?:doubl|tripl|quadrupl|halv|half\b|twice\b)"
    r"|(?:(?<=\d[- ])|(?<=\ba ))(?:third|quarter|fifth|tenth)"
)
_SPELLINGS = {"twice": "doubl", "halv": "half"}
_ONE_ALONE = re.compile(rf"(?<!ty-)\bone\b(?![- ]?{_UNIT})")


def figures(text: str) -> set[str]:
    """A number keeps its unit. A vague "thousands" is no figure, and nor is "one" by itself."""
    lowered = re.sub(r"\bper ?cent\b", "%", text.lower())
    lowered = re.sub(r"\bone(?=[- ](?:third|quarter|fifth|tenth))[- ]", "a ", lowered)
    in_digits = _IN_WORDS.sub(_digits, _ONE_ALONE.sub("", lowered))
    found = (re.sub("[-, ]", "", figure) for figure in _FIGURE.findall(in_digits))
    return {_SPELLINGS.get(figure, figure) for figure in found}


def _digits(number: re.Match[str]) -> str:
    return str(_VALUES.get(number[1], 0) + _VALUES[number[2]])
