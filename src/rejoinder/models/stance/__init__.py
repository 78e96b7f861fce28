"""Whether a text argues for a claim, against it or neither, and how good an argument it is."""

from typing import Literal, NamedTuple, get_args

Label = Literal["for", "against", "neutral"]
Side = Literal["for", "against"]
LABELS: tuple[Label, ...] = get_args(Label)


class Pair(NamedTuple):
    claim: str
    text: str


class Stance(NamedTuple):
    """The probabilities of LABELS, and the text's quality as an argument, each from 0 to 1."""

    supports: float
    opposes: float
    neutral: float
    quality: float

    @property
    def label(self) -> Label:
        return LABELS[max(range(len(LABELS)), key=self.__getitem__)]

    def chance(self, side: Side) -> float:
        return self.opposes if side == "against" else self.supports

    def lean(self, side: Side) -> float:
        """From 1 for this side to -1 for the other."""
        return 2 * self.chance(side) - self.supports - self.opposes
