"""Runs the stages that a result needs, skipping those already done."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException, PythonException

from rejoinder.config.inputs import Inputs
from rejoinder.config.load import flatten
from rejoinder.config.settings import Settings
from rejoinder.config.switches import recorded
from rejoinder.context import holds_demo
from rejoinder.errors import UserError, unknown
from rejoinder.progress import warn
from rejoinder.retrieve.indexing.stages import VERSIONS, cited_digest
from rejoinder.retrieve.server import search_server
from rejoinder.retrieve.server_index import check_server
from rejoinder.sources.paths import cited_names, expand
from rejoinder.sources.released import file_split, released_files
from rejoinder.spark_jobs import (
    domain,
    examples,
    index,
    passages,
    phrases,
    released,
    retrieve,
    samples,
    tagger,
    threads,
    vocabulary,
)
from rejoinder.spark_jobs.jars import jar_options
from rejoinder.spark_jobs.job import Job, NamedFiles, Stage
from rejoinder.spark_jobs.scratch import scratch_space
from rejoinder.spark_jobs.session import is_submitted, spark_session, task_progress
from rejoinder.store.damage import check_whole
from rejoinder.store.paths import AnyPath, content_id, remove_folder
from rejoinder.store.root import Outcome, Recipe, Result, Root
from rejoinder.store.s3 import S3Path
from rejoinder.store.schemas import SPLITS
from rejoinder.tracking.stages import log_stage
from rejoinder.tracking.tracker import Tracker

STAGES: dict[str, Stage] = {
    module.STAGE.name: module.STAGE
    for module in (
        *(threads, domain, samples),
        *(passages, tagger, phrases, index),
        *(retrieve, examples, vocabulary),
    )
}
RELEASED_STAGES = {stage.name: stage for stage in (released.STAGE, vocabulary.STAGE)}


@dataclass(frozen=True)
class Pipeline:
    """The stage `last` and all that it is made from."""

    root: Root
    inputs: Inputs
    settings: Settings
    last: str = "vocabulary"
    opens_inputs: bool = True  # a spark-submit line is made without, as they may be out of reach

    @property
    def stages(self) -> list[Stage]:
        """In running order."""
        if not self._is_released:
            return self._needed(STAGES)
        if self.last not in RELEASED_STAGES:
            raise UserError(
                f"Released examples have no stage {self.last}, as they come with their evidence. "
                f"Choose from: {', '.join(RELEASED_STAGES)}."
            )
        return self._needed(RELEASED_STAGES)

    @property
    def _is_released(self) -> bool:
        """Whether --debates is Hua and Wang's finished examples."""
        inputs = self.inputs
        if not inputs.debates or (inputs.news and threads.STAGE not in self._needed(STAGES)):
            return False
        if not self.opens_inputs:  # a guess, which only decides what the driver is given
            return not inputs.news and self.last in RELEASED_STAGES
        return bool(self._released)

    @cached_property
    def _debates(self) -> tuple[AnyPath, ...]:
        return expand("--debates", self.inputs.patterns("debates"))

    @cached_property
    def _released(self) -> tuple[AnyPath, ...]:
        return released_files(self._debates)

    @cached_property
    def _indexed(self) -> dict[str, Result]:
        """With no --news, the evidence is what the root has indexed, unless that is the demo's."""
        if self.inputs.news or self.inputs.is_demo or not self.opens_inputs:
            return {}
        if not (found := self.root.current("index")) or holds_demo(self.root):
            return {}
        made = (self.root.find(*stage) for stage in found.upstream.items())
        return {result.stage: result for result in (*made, found) if result}

    def _needed(self, stages: Mapping[str, Stage]) -> list[Stage]:
        used = {name: stage for name, stage in stages.items() if stage.used(self.settings)}
        if self.last not in used:
            raise unknown("stage", self.last, used)
        needed = {self.last}
        if self.last not in VERSIONS:
            used = {name: stage for name, stage in used.items() if name not in self._indexed}
        for stage in reversed(used.values()):
            if stage.name in needed:
                needed.update(stage.after)
        return [stage for stage in used.values() if stage.name in needed]

    @property
    def jars(self) -> dict[str, str]:
        names = {stage.name for stage in self.stages}
        downloads = "tagger" in names and tagger.needs_downloader(self.settings.tagger.model)
        return jar_options(self.settings, names, isinstance(self.root.path, S3Path), downloads)

    @property
    def _tracker(self) -> Tracker:
        return Tracker(self.root.path, self.settings.services.mlflow_url)

    def check(self) -> Mapping[str, tuple[Sequence[AnyPath], NamedFiles]]:
        """Try every path and service. Returns each stage's input files and named files."""
        files = {s.name: (self._inputs(s.reads), s.named_files(self.settings)) for s in self.stages}
        for _, named in files.values():
            _digests(named, {})
        for kind in ("news", "abstracts"):
            if getattr(self.inputs, kind) and self._is_released:
                warn(
                    f"--{kind} is not used: released examples come with their topics and evidence."
                )
        if "index" in files and self.settings.index.engine != "embedded":
            check_server(search_server(self.settings.services), self.settings.index.engine)
        if "tagger" in files:
            tagger.check_root(self.root.path)
        if isinstance(self.root.path, S3Path):
            self.root.path.check(writing=True)
        self._tracker.check()
        return files

    def run(self) -> Result:
        files = self.check()
        if is_submitted():  # YARN fails a job that starts no session, even with nothing to do
            with _spark_faults("start"):
                spark_session(self.settings.spark)
        results = {} if self._is_released else dict(self._indexed)
        for name in results.keys() - {stage.name for stage in self.stages}:
            check_whole(results[name].path)  # Spark would read what is left of it
        for stage in self.stages:
            upstream = {name: results[name] for name in stage.after if name in results}
            recipe = self._recipe(stage, list(upstream.values()), *files[stage.name])
            work = partial(self._work, stage, files[stage.name][0], upstream)
            results[stage.name] = self.root.build(
                recipe, work, partial(stage.intact, self.settings)
            )
            log_stage(self._tracker, results[stage.name])
        return results[self.last]

    def _recipe(
        self, stage: Stage, upstream: Sequence[Result], inputs: Sequence[AnyPath], named: NamedFiles
    ) -> Recipe:
        settings = recorded(flatten(self.settings, stage.name, *(["inputs"] if inputs else [])))
        settings |= stage.other_settings(self.settings)
        groups = [inputs]
        if stage is released.STAGE:  # it stands in for `retrieve`, and a file's name is its split
            settings["retrieve.oracle"] = self.settings.retrieve.oracle
            groups = [[path for path in inputs if file_split(path) == split] for split in SPLITS]
        cited = self._cited(stage, inputs)
        digests = [*(_digests(group, cited) for group in groups), _digests(named, {})]
        return Recipe(stage.name, stage.version, settings, upstream, digests)

    def _cited(self, stage: Stage, files: Sequence[AnyPath]) -> dict[AnyPath, str]:
        return cited_names(self.inputs.patterns("news"), files) if stage.reads == "news" else {}

    def _inputs(self, kind: str | None) -> tuple[AnyPath, ...]:
        if kind == "debates":
            return self._released or self._debates
        files = expand(f"--{kind}", self.inputs.patterns(kind)) if kind else ()
        if kind == "vectors" and len(files) > 1:
            raise UserError(f"--vectors takes one file, not {', '.join(map(str, files))}.")
        return files

    def _work(
        self,
        stage: Stage,
        files: Sequence[AnyPath],
        upstream: Mapping[str, Result],
        folder: AnyPath,
    ) -> Outcome:
        with _spark_faults("start"):
            spark = spark_session(self.settings.spark, self.jars, self.root.path)
        cited = self._cited(stage, files)
        job = Job(stage.name, spark, self.settings, files, upstream, folder / "data", cited=cited)
        remove_folder(job.data)  # what a killed attempt left
        with (
            _spark_faults(f"finish {stage.name}"),
            scratch_space(spark),
            task_progress(spark, stage.name),
        ):
            rows = stage.run(job)
        remove_folder(job.uploads)
        return Outcome(rows, job.tally, job.details)


@contextmanager
def _spark_faults(action: str) -> Iterator[None]:
    """Spark has logged the whole trace already, so the command ends with its cause alone."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        lines = str(getattr(error, "java_exception", error)).strip().splitlines()
        cause = lines[-1] if isinstance(error, PythonException) else lines[0]
        raise OSError(f"Spark could not {action}: {cause}") from error


def _digests(files: NamedFiles, cited: Mapping[Any, str]) -> list[str]:
    try:
        return sorted(
            cited_digest(cited[f], content_id(f)) if cited else content_id(f) for f in files
        )
    except OSError as error:
        if not error.filename:
            raise
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
