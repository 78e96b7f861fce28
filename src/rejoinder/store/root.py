"""A root holds results as `<stage>/<fingerprint>/`, each finished once it has a manifest."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from filelock import FileLock, Timeout

from rejoinder.errors import UserError
from rejoinder.progress import say, warn
from rejoinder.store.damage import MANIFEST, SIZES, loss, maker, needed_sizes
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.ids import fingerprint
from rejoinder.store.paths import AnyPath, files_under, local_folder
from rejoinder.store.tally import Tally, listing

CURRENT = "current.json"


@dataclass(frozen=True)
class Recipe:
    """All that decides a stage's result."""

    stage: str
    version: int
    settings: Mapping[str, Any]
    upstream: Sequence["Result"] = ()
    files: Sequence[Sequence[str]] = ()  # the content digests of each kind of input

    @property
    def fingerprint(self) -> str:
        upstream = [result.fingerprint for result in self.upstream]
        return fingerprint(self.stage, self.version, self.settings, upstream, self.files)

    @property
    def all_settings(self) -> dict[str, Any]:
        inherited = {k: v for result in self.upstream for k, v in result.settings.items()}
        return inherited | dict(self.settings)


@dataclass(frozen=True)
class Outcome:
    rows: int
    tally: Tally
    details: Mapping[str, Any]


@dataclass(frozen=True)
class Result:
    """A finished stage: its folder, and the fields of its manifest."""

    path: AnyPath
    stage: str
    fingerprint: str
    upstream: dict[str, str]  # every stage that led here, with its fingerprint
    settings: dict[str, Any]  # of this stage and all of those
    rows: int
    dropped: dict[str, int]
    counted: dict[str, int]
    warnings: list[str]
    details: dict[str, Any]
    seconds: float
    finished: str

    @property
    def data(self) -> AnyPath:
        return self.path / "data"

    @property
    def summary(self) -> str:
        dropped = f" Dropped: {listing(self.dropped)}." if any(self.dropped.values()) else ""
        return f"{self.rows:,} rows in {self.seconds:.0f} s.{dropped}"


@dataclass(frozen=True)
class Root:
    path: AnyPath

    def folder(self, stage: str, fingerprint: str) -> AnyPath:
        return self.path / stage / fingerprint

    def find(self, stage: str, fingerprint: str) -> Result | None:
        folder = self.folder(stage, fingerprint)
        if not (folder / MANIFEST).exists():
            return None
        result = Result(path=folder, **read_document(folder / MANIFEST))
        return result if result.data.exists() else None

    def current(self, stage: str) -> Result | None:
        """The result that the latest command made or reused."""
        pointer = self.path / stage / CURRENT
        return self.find(stage, read_document(pointer)["fingerprint"]) if pointer.exists() else None

    def make_current(self, result: Result) -> None:
        write_document(self.path / result.stage / CURRENT, {"fingerprint": result.fingerprint})

    def results(self, stage: str) -> list[Result]:
        """All that the stage has finished, the latest first."""
        files = (name.partition("/") for name in files_under(self.path / stage))
        found = (self.find(stage, name) for name, _, rest in files if rest == MANIFEST)
        return sorted(filter(None, found), key=lambda result: result.finished, reverse=True)

    def names(self, kind: str) -> list[str]:
        """The names under a folder such as `outputs` that have had a finished result."""
        files = (name.partition("/") for name in files_under(self.path / kind))
        return sorted(name for name, _, rest in files if rest == CURRENT)

    def require(self, stage: str, command: str) -> Result:
        if result := self.current(stage):
            return result
        raise UserError(
            f"{self.path} holds no finished {stage}. "
            f"Check --root, or run `rejoinder {command}` first."
        )

    def source(self, result: Result, stage: str) -> Result:
        """The result of `stage` that `result` was made from."""
        if found := self.find(stage, result.upstream[stage]):
            return found
        folder = self.folder(stage, result.upstream[stage])
        raise UserError(
            f"{result.stage} was made from {folder}, which is gone. {maker(stage)} makes it again."
        )

    def outdated_by(self, result: Result) -> list[str]:
        """The earlier stages that have been redone since `result` was made."""
        return [
            stage
            for stage, used in result.upstream.items()
            if (now := self.current(stage)) and now.fingerprint != used
        ]

    def build(
        self,
        recipe: Recipe,
        work: Callable[[AnyPath], Outcome],
        intact: Callable[[Result], bool] = lambda _: True,
    ) -> Result:
        """Reuse the recipe's result, or have `work` make it in the folder that it is given.

        The folder may hold what a killed attempt left: `work` resumes or overwrites it.
        `intact` checks whatever part of an earlier result is kept outside the folder.
        """
        folder = self.folder(recipe.stage, recipe.fingerprint)
        try:
            local_folder(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot write to {error.filename}: {error.strerror}.") from error
        try:
            with FileLock(local_folder(folder) / ".lock", timeout=0):
                earlier = self.find(recipe.stage, recipe.fingerprint)
                if lost := loss(folder) if earlier else "":
                    warn(f"{lost} Making {recipe.stage} again.")
                reused = earlier is not None and not lost and intact(earlier)
                if not reused:
                    if (folder / MANIFEST).exists():
                        (folder / MANIFEST).unlink()  # it must not vouch for a half-made result
                    started = time.monotonic()
                    _write_manifest(folder, recipe, work(folder), time.monotonic() - started)
                write_document(folder.parent / CURRENT, {"fingerprint": recipe.fingerprint})
        except Timeout as error:
            raise UserError(f"Another command is making {folder}. Wait for it.") from error
        result = Result(path=folder, **read_document(folder / MANIFEST))
        say(f"{recipe.stage}: {'up to date.' if reused else result.summary}")
        for message in result.warnings:
            warn(message)
        return result


def _write_manifest(folder: AnyPath, recipe: Recipe, outcome: Outcome, seconds: float) -> None:
    upstream: dict[str, str] = {}
    for result in recipe.upstream:
        upstream |= result.upstream | {result.stage: result.fingerprint}
    manifest = Result(
        path=folder,
        stage=recipe.stage,
        fingerprint=recipe.fingerprint,
        upstream=upstream,
        settings=recipe.all_settings,
        rows=outcome.rows,
        dropped=dict(outcome.tally.dropped),
        counted=dict(sorted(outcome.tally.counted.items())),
        warnings=outcome.tally.warnings,
        details=dict(outcome.details),
        seconds=round(seconds, 1),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    write_document(folder / SIZES, {"sizes": needed_sizes(folder)})
    write_document(folder / MANIFEST, {k: v for k, v in asdict(manifest).items() if k != "path"})
