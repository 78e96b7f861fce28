"""Stage `tagger`: Spark NLP's model, saved once, because its training takes no seed."""

import re
import shutil
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rejoinder.config.settings import Settings
from rejoinder.errors import UserError
from rejoinder.sources.conllu import read_conllu
from rejoinder.sources.download.catalogue import TAGGERS
from rejoinder.sources.paths import expand
from rejoinder.spark_jobs.job import Job, Stage
from rejoinder.store.paths import (
    AnyPath,
    cache_folder,
    copy_folder,
    files_under,
    is_hidden,
    parse_path,
)


def run(job: Job) -> int:
    from rejoinder.spark_jobs.perceptron import download_tagger, train_tagger

    settings = job.settings.tagger
    if needs_downloader(settings.model):
        download_tagger(settings.model, job.data)
    elif is_pretrained_name(settings.model):
        fetch_tagger(settings.model.lower(), job.data)
    elif folder := _saved_model(settings.model):
        copy_folder(folder, job.data)
    else:
        sentences = [row for path in _sources(job.settings) for row in read_conllu(path)]
        frame = job.spark.createDataFrame(sentences, "words array<string>, tags array<string>")
        train_tagger(frame, settings.iterations, job.data)
        job.tally.counted["training_sentences"] = len(sentences)
    return 1


def fetch_tagger(name: str, folder: AnyPath, mirror: str | None = None) -> None:
    """Spark NLP's downloader loads a model from the driver's disk, which no executor can read."""
    from rejoinder.sources.download.archives import download_archive
    from rejoinder.sources.download.client import Client

    with closing(Client(mirror, pause=0, tries=5, sleep=time.sleep)) as client:
        packed = download_archive(client, TAGGERS[name], cache_folder() / "taggers")
    with TemporaryDirectory() as unpacked:
        shutil.unpack_archive(packed, unpacked)
        copy_folder(Path(unpacked), folder)


def needs_downloader(model: str) -> bool:
    """Spark NLP's own, for a name whose address we do not know."""
    return is_pretrained_name(model) and model.lower() not in TAGGERS


def is_pretrained_name(model: str) -> bool:
    return (
        re.fullmatch(r"\w+", model) is not None and not parse_path("tagger.model", model).exists()
    )


def check_root(root: AnyPath) -> None:
    if refused := re.search(r"[\s\"#%*<>?[\\\]^`{|}]", str(root)):
        raise UserError(
            f"Spark NLP cannot load a model from a path with '{refused[0]}' in it. "
            f"Choose another --root than {root}."
        )


def _saved_model(model: str) -> AnyPath | None:
    folder = parse_path("tagger.model", model)
    return folder if (folder / "metadata").exists() else None


def _sources(settings: Settings) -> list[AnyPath]:
    model = settings.tagger.model
    if find_spec("sparknlp") is None:
        raise UserError("tagger.engine=spark-nlp needs the extra: pip install '.[cluster]'")
    if is_pretrained_name(model):
        return []
    if folder := _saved_model(model):
        return [file for name, file in files_under(folder).items() if not is_hidden(name)]
    return list(expand("tagger.model", [model]))


STAGE = Stage(
    "tagger",
    1,
    run,
    named_files=_sources,
    used=lambda settings: settings.tagger.engine == "spark-nlp",
)
