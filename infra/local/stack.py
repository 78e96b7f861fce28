"""Starts and stops the stack's servers. One folder holds their data, logs and process ids."""

import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

import psutil
import urllib3
from typer import Typer

from programs import HOME, install
from rejoinder.errors import UserError
from rejoinder.progress import say
from rejoinder.store.documents import read_document, write_document
from servers import BUCKET, HOST, Layout, Server, server

ENGINES = ("elasticsearch", "opensearch")
SPARK = ("master", "worker-1", "worker-2")
START_SECONDS = 300
STOP_SECONDS = 30


class Stack:
    def __init__(self, folder: Path) -> None:
        saved = folder / "layout.json"
        if not saved.exists():
            write_document(saved, {"ports": _free_ports(), "secrets": _new_secrets()})
            saved.chmod(0o600)
        self.folder, self.layout = folder, Layout(folder, **read_document(saved))

    def server(self, name: str) -> Server:
        return server(name, self.layout)

    def start(self, *names: str) -> None:
        """All at once, and return when each answers."""
        servers = {name: self.server(name) for name in names}
        # Workers get no credentials of their own, as on a cluster whose driver alone has them.
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "REJOINDER_"))}
        for name, chosen in servers.items():
            if self._process(name):
                continue
            with (self.folder / f"{name}.log").open("a") as log:
                child = psutil.Popen(
                    chosen.command,
                    env={**kept, "AWS_EC2_METADATA_DISABLED": "true", **chosen.environment},
                    user=chosen.user,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            (self.folder / f"{name}.pid").write_text(f"{child.pid} {child.create_time()}")
        for name, chosen in servers.items():
            self._wait_for(name, chosen.probe)

    def stop(self, *names: str, how: signal.Signals = signal.SIGTERM) -> None:
        """These, or all, each with its children."""
        names = names or tuple(path.stem for path in self.folder.glob("*.pid"))
        leaders = list(filter(None, map(self._process, names)))
        processes = [p for leader in leaders for p in (leader, *leader.children(recursive=True))]
        for sent in (how, signal.SIGKILL):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(sent)
            deadline = time.monotonic() + STOP_SECONDS
            while (processes := list(filter(_alive, processes))) and time.monotonic() < deadline:
                time.sleep(0.1)

    def settings(self, engine: str) -> str:
        """A settings file that uses this stack."""
        values = {
            "services.s3_endpoint": self.layout.url("minio"),
            "services.mlflow_url": self.layout.url("mlflow"),
            "services.search_url": self.layout.url(engine),
            "services.search_ca": str(self.layout.authority) if engine == "elasticsearch" else "",
            "index.engine": engine,
        }
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())

    @property
    def environment(self) -> dict[str, str]:
        return {**self.layout.secrets, "AWS_EC2_METADATA_DISABLED": "true"}

    def _process(self, name: str) -> psutil.Process | None:
        """Only the very process that was started: its id may since have gone to another."""
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            pid, born = (self.folder / f"{name}.pid").read_text().split()
            process = psutil.Process(int(pid))
            if abs(process.create_time() - float(born)) < 2 and _alive(process):
                return process
        return None

    def _wait_for(self, name: str, probe: str) -> None:
        pool, headers = urllib3.PoolManager(), {}
        if name == "elasticsearch":
            pool = urllib3.PoolManager(ca_certs=str(self.layout.authority))
            password = self.layout.secrets["REJOINDER_SEARCH_PASSWORD"]
            headers = urllib3.make_headers(basic_auth=f"elastic:{password}")
        deadline = time.monotonic() + START_SECONDS
        while self._process(name) and time.monotonic() < deadline:
            with suppress(urllib3.exceptions.HTTPError):
                if pool.request("GET", probe, headers=headers, timeout=5, retries=0).status == 200:
                    return
            time.sleep(0.3)
        log = self.folder / f"{name}.log"
        raise UserError(f"{name} did not start. The end of {log}:\n{log.read_text()[-1500:]}")


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def _free_ports() -> dict[str, int]:
    names = ["minio", "mlflow", "locked-mlflow", *ENGINES, *SPARK]
    names += [f"{name}-transport" for name in ENGINES] + [f"{name}-page" for name in SPARK]
    with ExitStack() as held:
        sockets = {name: held.enter_context(socket.create_server((HOST, 0))) for name in names}
        return {name: listener.getsockname()[1] for name, listener in sockets.items()}


def _new_secrets() -> dict[str, str]:
    names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "REJOINDER_SEARCH_PASSWORD"]
    return {name: secrets.token_hex(10) for name in names} | {"REJOINDER_SEARCH_USER": "elastic"}


app = Typer(help=__doc__, add_completion=False, no_args_is_help=True, rich_markup_mode=None)


@app.command("install")
def install_all() -> None:
    """Fetch every server, which the tests marked `cluster` need."""
    for name in ("minio", *ENGINES):
        install(name)


@app.command()
def up(search: Literal["elasticsearch", "opensearch"] = "elasticsearch") -> None:
    """Start MinIO, a search server, MLflow, and a Spark master with two workers."""
    install("minio")
    install(search)
    stack = Stack(HOME)
    stack.start("minio", search, "mlflow", *SPARK)
    settings, variables = HOME / "settings.toml", HOME / "env"
    settings.write_text(stack.settings(search))
    variables.touch(0o600)
    exports = stack.environment | {"MASTER": stack.layout.url("master")}
    variables.write_text("".join(f"export {name}={value}\n" for name, value in exports.items()))
    say(f"MLflow is at {stack.layout.url('mlflow')}. To run the demo on the stack:")
    print(f"source {shlex.quote(str(variables))}")
    options = f"--root s3://{BUCKET}/demo --config {shlex.quote(str(settings))}"
    program = shlex.quote(str(Path(sys.executable).with_name("rejoinder")))
    print(f"{program} submit --master $MASTER {options}")


@app.command()
def down() -> None:
    """Stop them all. Their data stays for the next start."""
    Stack(HOME).stop()


if __name__ == "__main__":
    try:
        app(prog_name="infra/stack")
    except UserError as error:
        sys.exit(f"Error: {error}")
