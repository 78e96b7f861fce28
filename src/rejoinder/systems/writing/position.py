"""What the wording of a claim tells about its opposite."""

import re

_DEMAND = re.compile(
    r"\b(?:should|ought|must|(?:needs?|has|have|time) to|this house would)(?:n.t)?\b", re.IGNORECASE
)
_SHOULD = re.compile(r"(?<=\w) (?:should(?P<denied>n't| not)?|ought to) (?=\w)")
_URGING = re.compile(
    r"^(?:We (?:need to|must)|It(?:'s| is) time to|This House would) ", re.IGNORECASE
)
_MOTION = re.compile(r"^This House believes(?: that)? ", re.IGNORECASE)
_STAND = re.compile(
    r"I(?:(?P<backing> support|(?:'m| am) (?:for|in favou?r of))| oppose|(?:'m| am) against) "
    r"(?P<subject>.+?)[.!]*"
)
# With any of these, to add or remove a "not" may not give the opposite.
_UNSAFE = re.compile(
    r"n't\b|\b(?:not?|never|nobody|nothing|any\w*|ever\w*|all|some\w*|n?either|just|only|even|too"
    r"|so|i|me|my|you\w*|should|if|unless|until|and|but|or|because|since|think|really|still|also"
    r"|already|who|what|why|how|stop\w*|continue|stay|keep|off|instead|rather|none|rarely|except"
    r"|while|as|cause|cuz|that|which|whether|our troops)\b|[,;:?(\"\u201c\u2013\u2014]| - ",
    re.IGNORECASE,
)
# The demand is then someone else's, or only leads up to the point.
_REPORTING = re.compile(r"\b(?:is|are|was|were|sa(?:ys?|id)|claims?|believes?|argues?|insists?)\b")
_PREFACE = re.compile(
    r"\w+ly\b|be (?:honest|clear|real)|talk|admit|face|reali[sz]e|remember|understand|ask|pretend"
)
_CONCEDING = re.compile(r"\b(?:despite|while|(?:al)?though|however|equally)\b", re.IGNORECASE)


def is_demand(claim: str) -> bool:
    """It says what is to be done, where another claim says what is so."""
    return bool(_DEMAND.search(claim))


def negated(claim: str) -> str:
    """A plain demand, turned into its opposite. For any other claim, ""."""
    if (own := _STAND.fullmatch(claim)) and not _UNSAFE.search(own["subject"]):
        return f"I {'oppose' if own['backing'] else 'support'} {own['subject']}."
    claim = _URGING.sub("We should ", _MOTION.sub("", claim))
    if not (found := _SHOULD.search(claim)):
        return ""
    subject, rest = claim[: found.start()], claim[found.end() :].rstrip(".!")
    if _UNSAFE.search(f"{subject} {rest}") or _REPORTING.search(subject) or _PREFACE.match(rest):
        return ""
    return f"{subject[0].upper()}{subject[1:]} should {'' if found['denied'] else 'not '}{rest}."


def concedes(sentence: str) -> bool:
    return bool(_CONCEDING.search(sentence))
