"""How each server of the stack is set up and started."""

import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyspark
import trustme

from programs import PROGRAMS
from rejoinder.spark_jobs.java import java_home

HOST = "127.0.0.1"
BUCKET = "rejoinder"
# Neither search server runs as root.
SEARCH_USER = "nobody" if os.geteuid() == 0 else None


@dataclass(frozen=True)
class Layout:
    folder: Path
    ports: Mapping[str, int]
    secrets: Mapping[str, str]  # as environment variables
    hosts: Mapping[str, str] = field(default_factory=dict)  # of the servers not on loopback

    def host(self, name: str) -> str:
        return self.hosts.get(name, HOST)

    def url(self, name: str) -> str:
        scheme = {"elasticsearch": "https", "master": "spark"}.get(name, "http")
        return f"{scheme}://{self.host(name)}:{self.ports[name]}"

    @property
    def authority(self) -> Path:
        return self.folder / "authority.pem"


@dataclass(frozen=True)
class Server:
    command: list[str]
    probe: str  # answers 200 once it is ready
    environment: Mapping[str, str] = field(default_factory=dict)
    user: str | None = None


def server(name: str, layout: Layout) -> Server:
    kinds = {"minio": _minio, "mlflow": _mlflow, "master": _spark, "worker": _spark}
    kinds |= {"elasticsearch": _elasticsearch, "opensearch": _opensearch, "locked": _locked}
    return kinds[name.partition("-")[0]](name, layout)


def _minio(name: str, layout: Layout) -> Server:
    data = layout.folder / name
    (data / BUCKET).mkdir(parents=True, exist_ok=True)
    address = f"{layout.host(name)}:{layout.ports[name]}"
    return Server(
        [str(PROGRAMS / "minio/bin/minio"), "server", "--address", address, str(data)],
        f"{layout.url(name)}/minio/health/cluster",
        {
            "MINIO_ROOT_USER": layout.secrets["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": layout.secrets["AWS_SECRET_ACCESS_KEY"],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        },
    )


def _mlflow(name: str, layout: Layout) -> Server:
    return Server(
        [
            *(sys.executable, "-m", "mlflow", "server", "--workers", "1"),
            *("--host", layout.host(name), "--port", str(layout.ports[name])),
            *("--backend-store-uri", f"sqlite:///{layout.folder}/mlflow.db"),
            *("--artifacts-destination", f"s3://{BUCKET}/mlflow"),
        ],
        f"{layout.url(name)}/health",
        {
            **layout.secrets,
            "AWS_ENDPOINT_URL_S3": layout.url("minio"),
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        },
    )


def _locked(name: str, layout: Layout) -> Server:
    """MLflow as above, behind its own password app. Its user is `admin`."""
    plain = _mlflow(name, layout)
    (config := layout.folder / f"{name}.ini").write_text(
        "[mlflow]\ndefault_permission = READ\nadmin_username = admin\n"
        f"database_uri = sqlite:///{layout.folder}/users.db\n"
        "auth_cache_ttl_seconds = 600\n"  # or it would hash the password for each request
    )
    secrets = ("MLFLOW_AUTH_ADMIN_PASSWORD", "MLFLOW_FLASK_SERVER_SECRET_KEY")
    environment = dict.fromkeys(secrets, layout.secrets["REJOINDER_SEARCH_PASSWORD"])
    environment["MLFLOW_AUTH_CONFIG_PATH"] = str(config)
    command = [*plain.command, "--app-name", "basic-auth"]
    return Server(command, plain.probe, {**plain.environment, **environment})


def _spark(name: str, layout: Layout) -> Server:
    host, page = layout.host(name), layout.ports[f"{name}-page"]
    role = ["org.apache.spark.deploy.master.Master"]
    if name != "master":
        cores = max((os.cpu_count() or 1) // 2, 1)
        role = ["org.apache.spark.deploy.worker.Worker", "--cores", str(cores), "--memory", "4g"]
        role += ["--work-dir", str(layout.folder / name)]
    return Server(
        [
            f"{pyspark.__path__[0]}/bin/spark-class",
            *role,
            *("--host", host, "--port", str(layout.ports[name]), "--webui-port", str(page)),
            *([] if name == "master" else [layout.url("master")]),
        ],
        f"http://{host}:{page}/json/",
        {"JAVA_HOME": str(java_home()), "SPARK_HOME": pyspark.__path__[0], "SPARK_LOCAL_IP": host},
    )


def _search_options(name: str, layout: Layout) -> list[str]:
    return [
        f"-Enetwork.host={layout.host(name)}",
        f"-Ehttp.port={layout.ports[name]}",
        f"-Etransport.port={layout.ports[f'{name}-transport']}",
        "-Ediscovery.type=single-node",
        "-Ecluster.routing.allocation.disk.threshold_enabled=false",
    ]


def _elasticsearch(name: str, layout: Layout) -> Server:
    """With a password, and TLS from an authority made for this stack."""
    home = layout.folder / name
    java_options = f"-Xms1g -Xmx1g {os.environ.get('ES_JAVA_OPTS', '')}"
    environment = {"ES_JAVA_HOME": str(java_home()), "ES_JAVA_OPTS": java_options}
    if not layout.authority.exists():
        shutil.rmtree(home, ignore_errors=True)
        with zipfile.ZipFile(PROGRAMS / "elasticsearch/elasticsearch.zip") as archive:
            archive.extractall(layout.folder)
            (layout.folder / archive.namelist()[0].partition("/")[0]).rename(home)
        for script in (home / "bin").iterdir():
            script.chmod(0o755)
        subprocess.run(
            [home / "bin/elasticsearch-keystore", "add", "-xf", "bootstrap.password"],
            input=layout.secrets["REJOINDER_SEARCH_PASSWORD"].encode(),
            env=os.environ | environment,
            check=True,
            capture_output=True,
        )
        authority = trustme.CA()
        issued = authority.issue_cert(layout.host(name), "localhost")
        issued.private_key_pem.write_to_path(home / "config/key.pem")
        issued.cert_chain_pems[0].write_to_path(home / "config/certificate.pem")
        _hand_over(home)
        authority.cert_pem.write_to_path(layout.authority)
    tls = ["enabled=true", "key=key.pem", "certificate=certificate.pem"]
    security = ["-Expack.security.enabled=true", *(f"-Expack.security.http.ssl.{o}" for o in tls)]
    return Server(
        [str(home / "bin/elasticsearch"), *_search_options(name, layout), *security],
        f"{layout.url(name)}/_cluster/health?wait_for_status=yellow&timeout=1s",
        environment,
        SEARCH_USER,
    )


def _opensearch(name: str, layout: Layout) -> Server:
    """conda-forge's build has no security plugin, so it has neither TLS nor a password."""
    home = layout.folder / name
    if not home.exists():
        (launcher,) = (PROGRAMS / name).glob("*/opensearch*/bin/opensearch")
        shutil.copytree(launcher.parents[1], home)
        for folder in ("plugins", "logs"):
            (home / folder).mkdir(exist_ok=True)
        _hand_over(home)
    return Server(
        [str(home / "bin/opensearch"), *_search_options(name, layout)],
        f"{layout.url(name)}/_cluster/health?wait_for_status=yellow&timeout=1s",
        {"OPENSEARCH_JAVA_HOME": str(PROGRAMS / name / "lib/jvm")},
        SEARCH_USER,
    )


def _hand_over(home: Path) -> None:
    home.chmod(0o700)
    for path in [home, *home.rglob("*")] if SEARCH_USER else []:
        shutil.chown(path, SEARCH_USER)
