"""The spark-submit line for a pipeline, with the files that it ships."""

import io
import json
import os
import re
import socket
import sys
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

import pyspark

import rejoinder
from rejoinder.config.load import flatten
from rejoinder.errors import UserError
from rejoinder.spark_jobs.pipeline import Pipeline
from rejoinder.spark_jobs.session import s3a_options, spark_path
from rejoinder.store.ids import text_id
from rejoinder.store.paths import cache_folder, files_under, parse_path, replacing
from rejoinder.store.s3 import S3Path, endpoint

MASTER_SECONDS = 3
PYTHON_MEMORY = "3g"  # for one core, whose task may hold a dump's 2 GiB window
_FILE_SETTINGS = (
    "domain.lexicon",
    "samples.toxic_list",
    "examples.styles",
    "tagger.model",
    "services.search_ca",
)
_LISTS = ("spark.jars.packages", "spark.jars.excludes", "spark.files")
_SECRET_KEY = re.compile(r"secret|password|\.pass$|(access|api).key|token$|authorization", re.I)
_NAMES_A_SECRET = re.compile(r"\.secretKeyRef\.|\.secrets\.|(file|Secrets)$", re.I)
_SECRET_VALUE = re.compile(r"://[^/\s]*:[^/\s]*@|(password|secret|token)\w*=", re.I)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Submission:
    pipeline: Pipeline
    master: str
    on_cluster: bool  # where the driver runs
    conf: Sequence[str] = ()
    is_dry: bool = False  # it then asks nobody, and so takes the environment's region

    def __post_init__(self) -> None:
        if not self.master.startswith(("spark://", "k8s://", "yarn", "local")):
            raise UserError("--master must be spark://host:port, yarn, k8s://URL or local[N].")
        if self.on_cluster and not self.master.startswith(("yarn", "k8s://")):
            raise UserError("Spark runs a Python driver on the cluster only on YARN or Kubernetes.")
        if self.master.startswith("k8s://") and not isinstance(self.pipeline.root.path, S3Path):
            raise UserError("Pods share no disk, so on Kubernetes --root must be s3://.")

    def command(self) -> list[str]:
        """Writes what is shipped to the user's cache, so that the line can be run later."""
        values = flatten(self.pipeline.settings) | {"services.s3_endpoint": endpoint()}
        shipped = self._ship_named_files(values) if self.on_cluster else []
        lines = (f"{key} = {json.dumps(v, ensure_ascii=False)}\n" for key, v in values.items())
        settings = _cached("settings.toml", "".join(lines).encode())
        options = self._options([*shipped, settings] if self.on_cluster else [])
        return [
            str(spark_home() / "bin/spark-submit"),
            *("--master", self.master),
            *("--deploy-mode", "cluster" if self.on_cluster else "client"),
            *("--name", f"rejoinder {self.pipeline.last}"),
            *("--py-files", _cached("rejoinder.zip", _package()).as_uri()),
            *(word for key, value in options.items() for word in ("--conf", f"{key}={value}")),
            str(Path(__file__).with_name("__main__.py")),
            self.pipeline.last,
            *self._locations(),
            *("--config", settings.name if self.on_cluster else str(settings)),
        ]

    def check_master(self) -> None:
        """A standalone master that is not there would take Spark a minute to give up on."""
        faults = []
        for host, port in self._standalone_masters():
            try:
                socket.create_connection((host, port), MASTER_SECONDS).close()
            except OSError as error:
                faults.append(error)
            else:
                return
        if faults:
            raise UserError(f"No Spark master answers at {self.master}: {faults[0]}.")

    def _standalone_masters(self) -> list[tuple[str, int]]:
        if not self.master.startswith("spark://"):
            return []
        try:
            urls = [urlsplit(f"//{one}") for one in self.master.removeprefix("spark://").split(",")]
            return [(url.hostname or "", int(url.port or "")) for url in urls]
        except ValueError:
            raise UserError("--master needs a host and a port, as in spark://host:7077.") from None

    def _options(self, files: Sequence[Path]) -> dict[str, str]:
        spark = self.pipeline.settings.spark
        options = {
            "spark.driver.memory": f"{spark.memory_gb}g",
            "spark.executor.memory": f"{spark.memory_gb}g",
            "spark.log.level": "WARN",
            **self.pipeline.jars,
        }
        if files:
            options["spark.files"] = ",".join(file.as_uri() for file in files)
        if not self.on_cluster:
            options["spark.pyspark.driver.python"] = sys.executable
        if self.master.startswith(("spark://", "local")):
            options["spark.pyspark.python"] = sys.executable
            options |= {"spark.cores.max": str(spark.cores)} if spark.cores else {}
            if all(host in _LOOPBACK for host, _ in self._standalone_masters()):
                options |= {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
        else:  # a container is killed past its limit, and Python's memory is outside the JVM's
            options |= {
                f"spark.{role}.memoryOverhead": PYTHON_MEMORY for role in ("driver", "executor")
            }
        if self.on_cluster and self.master.startswith("k8s://"):  # files reach the pod by the root
            options["spark.kubernetes.file.upload.path"] = spark_path(
                self.pipeline.root.path / "_submitted"
            )
            s3a = s3a_options(None if self.is_dry else self.pipeline.root.path)
            options |= {f"spark.hadoop.{key}": value for key, value in s3a.items()}
        for key, value in _given_options(self.conf).items():
            adds = value and key in _LISTS and key in options
            options[key] = f"{options[key]},{value}" if adds else value
        return options

    def _locations(self) -> list[str]:
        inputs = self.pipeline.inputs
        kinds = [
            stage.reads for stage in self.pipeline.stages if stage.reads and not inputs.is_demo
        ]
        places = [("--root", self.pipeline.root.path)] + [
            (f"--{kind}", parse_path(f"--{kind}", pattern))
            for kind in kinds
            for pattern in inputs.patterns(kind)
        ]
        for option, path in places:
            if self.on_cluster and not isinstance(path, S3Path):
                raise UserError(f"A driver on the cluster cannot see {option} {path}. Use s3://.")
        return [word for option, path in places for word in (option, str(path))]

    def _ship_named_files(self, values: dict[str, object]) -> list[Path]:
        """Spark puts shipped files in the driver's working folder, so settings get bare names."""
        shipped = []
        for key in _FILE_SETTINGS:
            path = Path(str(values[key])).expanduser()
            if path.is_file():
                shipped.append(_cached(f"{key}{''.join(path.suffixes[-1:])}", path.read_bytes()))
                values[key] = shipped[-1].name
            elif key == "tagger.model" and path.is_dir():
                raise UserError(f"A driver on the cluster cannot see {key} {path}. Use s3://.")
        return shipped


def spark_home() -> Path:
    """A cluster's own Spark has its settings, so it comes before the one inside pyspark."""
    return Path(os.environ.get("SPARK_HOME") or pyspark.__path__[0])


def _given_options(pairs: Sequence[str]) -> Mapping[str, str]:
    options = {}
    for pair in pairs:
        key, equals, value = map(str.strip, pair.partition("="))
        if not equals:
            raise UserError("--conf takes key=value, such as spark.executor.instances=8.")
        secret = _SECRET_KEY.search(key) and not _NAMES_A_SECRET.search(key)
        if secret or _SECRET_VALUE.search(value):
            raise UserError(
                f"--conf {key} would put a credential on a command line. "
                "Give it in the environment, or in Spark's spark-defaults.conf."
            )
        options[key] = value
    return options


def _package() -> bytes:
    """This very code as a zip, the only form of package that --py-files takes."""
    folders = {"": Path(rejoinder.__path__[0])}
    for name in ("conf", "spark_jobs", "train"):  # in a checkout, these are outside it
        folders[name] = Path(import_module(f"rejoinder.{name}").__path__[0])
    files = {
        str(Path("rejoinder", package, name)): file
        for package, folder in folders.items()
        for name, file in files_under(folder).items()
        if "__pycache__" not in name
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name].read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _cached(name: str, content: bytes) -> Path:
    path = cache_folder() / text_id(content.hex()) / name
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(content)
    return path
