"""The systems that a run compares, one file each in conf/systems."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from rejoinder.config.files import locate, read_toml, shipped
from rejoinder.errors import unknown

Context = Literal["history", "passages", "none"]
Speakers = Literal["none", "learned", "fixed"]
History = Literal["own", "removed", "swapped"]

UNTRAINED = ("retrieval", "rebuttal", "generic")
PRETRAINED_MODELS = {  # by kind, the settings that name them
    "rebuttal": ("rebuttal.reranker", "rebuttal.entailment"),
    "pretrained_planner": ("realiser.model",),
}
_ALWAYS_NAMED = ("name", "kind", "context", "speakers", "weights", "reply")


@dataclass(frozen=True)
class System:
    name: str
    kind: str  # one of UNTRAINED, or the module of rejoinder.models that has its network
    description: str
    context: Context = "history"  # what follows the post in a network's input
    speakers: Speakers = "none"
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # of its network
    start_from: str = ""  # another system whose trained model is this one's first weights
    weights: str = ""  # another system whose trained model this one runs
    history: History = "own"  # what becomes of the test samples' histories
    oracle: bool = False  # it is given each target's plan, so its scores are not a fair test's
    reply: str = ""
    extension: bool = False  # it is in neither paper

    @property
    def trained(self) -> bool:
        return self.kind not in UNTRAINED

    @property
    def plans(self) -> bool:
        return self.kind.endswith("planner")

    @property
    def pretrained_models(self) -> tuple[str, ...]:
        return PRETRAINED_MODELS.get(self.kind, ())

    @property
    def identity(self) -> dict[str, Any]:
        """For fingerprints. Most fields count only where set, so that a new one changes none."""
        usual = asdict(System(self.name, self.kind, self.description))
        return {
            f"system.{name}": value
            for name, value in asdict(self).items()
            if name in _ALWAYS_NAMED or value != usual[name]
        }

    @property
    def model(self) -> str:
        """The system to train for this one."""
        return self.weights or self.name


def load_system(name: str) -> System:
    name = name.lower()
    if name not in shipped("systems"):
        raise unknown("system", name, shipped("systems"))
    return System(name=name, **read_toml(locate("system", name)))
