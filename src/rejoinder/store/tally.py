"""What a stage dropped, and why."""

from collections import Counter
from dataclasses import dataclass, field

MAX_WARNINGS = 20


@dataclass
class Tally:
    dropped: Counter[str] = field(default_factory=Counter)  # rows, by reason
    counted: Counter[str] = field(default_factory=Counter)  # anything else worth knowing
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # documents by name, each with why

    def warn(self, message: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(message)

    def add(self, other: "Tally") -> None:
        self.dropped.update(other.dropped)
        self.counted.update(other.counted)
        self.skipped.update(other.skipped)
        for message in other.warnings:
            self.warn(message)


def listing(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
