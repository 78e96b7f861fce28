"""The tables in which scores are shown. A score's module may also declare a group of its own."""

from dataclasses import dataclass

NOT_QUALITY = "BLEU, ROUGE and METEOR measure word overlap, not quality."


@dataclass(frozen=True)
class Group:
    title: str
    note: str  # what a reader needs to know of its scores
    summary: str = "replies"  # `evaluate` prints groups that share this as one table.


OVERLAP = Group(
    "Word overlap with every reply",
    f"The references are all the replies to the same post and history. {NOT_QUALITY} "
    "METEOR matches words and stems, without synonyms.",
)
SINGLE_OVERLAP = Group("Word overlap with one reply", "The reference is the sample's own target.")
MODEL_JUDGED = Group(
    "Model-judged",
    "Pretrained models' estimates, from 0 to 100: how close a reply is to its post, how close it "
    "comes to people's claims and premises, whether it opposes the post's main claim, and how "
    "many of its sentences the cited passages support.",
    summary="judges",
)
PLANS = Group(
    "Plans",
    "Each beside a plain rule: the bank's first phrases, or always the commonest style.",
    summary="networks",
)
