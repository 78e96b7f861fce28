"""What the wording of a claim tells about its opposite."""

import re

_DEMAND = re.compile(
    r"\b(?:should|ought|must|(?:needs?|has|have|time) to)(?:n.t)?\b", re.IGNORECASE
)
_SHOULD = re.compile(r"(?<=\w) (?:should(?P<denied>n't| not)?|ought to) (?=\w)")
_URGING = re.compile(r"^(?:We (?:need to|have to|must)|It(?:'s| is) time to|Let's) ", re.IGNORECASE)
_FORBIDDING = re.compile(r"^(?:Don't|Do not|We must not|Let's not) ", re.IGNORECASE)
_STAND = re.compile(
    r"I(?:(?P<backing> support|(?:'m| am) (?:for|in favou?r of))| oppose|(?:'m| am) against) "
    r"(?P<subject>.+?)[.!]*"
)
# With any of these, to add or remove a "not" may not give the opposite.
_UNSAFE = re.compile(
    r"n't\b|\b(?:not?|never|nobody|nothing|any\w*|ever\w*|all|some\w*|n?either|just|only|even|too"
    r"|so|i|me|my|you\w*|should|if|unless|until|and|but|or|because|since|think|really|still|also"
    r"|already|who|what|why|how|stop\w*|continue|stay|keep|off|instead|rather)\b|[,;:?\"\u201c\u2014]",
    re.IGNORECASE,
)
_CONCEDING = re.compile(r"\b(?:despite|while|(?:al)?though|however|equally)\b", re.IGNORECASE)


def is_demand(claim: str) -> bool:
    """It says what is to be done, where another claim says what is so."""
    return bool(_DEMAND.search(claim))


def negated(claim: str) -> str:
    """A plain demand, turned into its opposite. For any other claim, ""."""
    if (own := _STAND.fullmatch(claim)) and not _UNSAFE.search(own["subject"]):
        return f"I {'oppose' if own['backing'] else 'support'} {own['subject']}."
    claim = _URGING.sub("We should ", _FORBIDDING.sub("We should not ", claim))
    if not (found := _SHOULD.search(claim)):
        return ""
    subject, rest = claim[: found.start()], claim[found.end() :].rstrip(".!")
    if _UNSAFE.search(f"{subject} {rest}"):
        return ""
    return f"{subject[0].upper()}{subject[1:]} should {'' if found['denied'] else 'not '}{rest}."


def concedes(sentence: str) -> bool:
    return bool(_CONCEDING.search(sentence))
