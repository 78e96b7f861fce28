"""Hosts that share no disk, on a private network, all made of namespaces.

The network has no link to this machine's, so a test cannot reach its servers. `Network.call` runs
a function in a process that can. That process is at HUB, and sees the tests' own disk.
"""

import os
import shlex
import shutil
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import cloudpickle

from rejoinder.spark_jobs.java import java_home

PROJECT = Path(__file__).parents[2]
HUB = "10.77.0.1"
NAMES = ("driver", "worker-1", "worker-2", "node-1", "node-2")
CALL_SECONDS = 900

# All that the first process starts ends with it, since they have process ids of their own.
_UNSHARE = ["setpriv", "--pdeathsig=KILL"]
_UNSHARE += ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
_UNSHARE += ["--map-current-user", "--keep-caps"] if os.geteuid() else []
_BRIDGE = f"""
ip link set lo up
ip link add hub type bridge
ip address add {HUB}/24 dev hub
ip link set hub up
"""
_SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64")
_LOCAL_VARIABLES = ("XDG_CACHE_HOME", "TMPDIR", "HF_HOME", "PYTHONPATH", "SPARK_LOCAL_IP")
_holders = []


def address(name):
    return f"10.77.0.{NAMES.index(name) + 2}"


def refusal():
    """Why no network can be made here. Empty if one can."""
    if missing := [
        name for name in ("setpriv", "unshare", "nsenter", "ip") if not shutil.which(name)
    ]:
        return f"{missing[0]} is not on the PATH"
    script = f"{_BRIDGE}ip link add one type veth peer name other\nmount --bind /usr /usr"
    done = subprocess.run([*_UNSHARE, "sh", "-ec", script], capture_output=True, text=True)
    return (done.stderr.strip() or "unshare failed") if done.returncode else ""


@dataclass(frozen=True)
class Host:
    name: str
    disk: Path  # its `/`, as the tests see it
    pid: int  # of the process that holds its namespaces

    @property
    def home(self):
        """Its working folder too."""
        return Path("/home", self.name)

    def outside(self, path):
        """Where the tests find a file of this host."""
        return self.disk / (self.home / path).relative_to("/")

    def command(self, *words):
        """For a function that `Network.call` runs."""
        enter = ["nsenter", f"--target={self.pid}", "--net", "--mount", "--uts", "--root", "--wd"]
        unset = [f"--unset={name}" for name in _LOCAL_VARIABLES]
        return [*enter, "env", *unset, f"HOME={self.home}", *map(str, words)]


@dataclass(frozen=True)
class Network:
    folder: Path
    pipe: Connection

    def call(self, function, *arguments):
        self.pipe.send_bytes(cloudpickle.dumps((function, arguments)))
        if not self.pipe.poll(CALL_SECONDS):
            self.pipe.close()  # or a later call would get this one's answer
            raise TimeoutError(f"{function} did not return")
        result, trace = self.pipe.recv()
        assert not trace, trace
        return result

    def host(self, name, reads=(), writes=()):
        """It can read the system, Python and Java. Of the rest, it has only the folders given."""
        return self.call(_start_host, name, self.folder / name, reads, writes)


@contextmanager
def private_network(folder):
    ours, theirs = Pipe()
    command = [*_UNSHARE, sys.executable, "-m", __name__, str(theirs.fileno())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*sys.path, str(PROJECT)])}
    with subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment) as process:
        theirs.close()
        try:
            yield Network(folder, ours)
        finally:
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def _start_host(name, disk, reads, writes):
    for folder in (f"home/{name}", "tmp"):
        (disk / folder).mkdir(parents=True)
    # As Debian and Ubuntu write it, a machine's own name stands for a loopback address.
    known = [f"{'127.0.1.1' if other == name else address(other)} {other}\n" for other in NAMES]
    (disk / "hosts").write_text("".join(["127.0.0.1 localhost\n", *known]))
    programs = [*filter(os.path.exists, _SYSTEM), sys.base_prefix, sys.prefix, java_home()]
    binds = [("bind,ro", folder) for folder in (*programs, *reads)]
    binds += [("rbind", folder) for folder in ("/proc", "/sys", "/dev", *writes)]
    steps = []
    for options, folder in binds:
        steps += [["mkdir", "-p", f"{disk}{folder}"]]
        steps += [["mount", "-o", options, folder, f"{disk}{folder}"]]
    steps += [
        ["mount", "-t", "tmpfs", "tmpfs", disk / "dev/shm"],
        ["mount", "--bind", disk / "hosts", disk / "etc/hosts"],
        ["hostname", name],
        ["ip", "link", "set", "lo", "up"],
        ["ip", "link", "add", "eth0", "type", "veth", "peer", "name", name, "netns", os.getpid()],
        ["ip", "address", "add", f"{address(name)}/24", "dev", "eth0"],
        ["ip", "link", "set", "eth0", "up"],
        ["exec", "unshare", f"--root={disk}", f"--wd=/home/{name}", "sh", "-c", "echo; exec cat"],
    ]
    script = "\n".join(shlex.join(map(str, step)) for step in steps)
    command = ["unshare", "--net", "--mount", "--uts", "sh", "-ec", script]
    _holders.append(
        holder := subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    )
    assert holder.stdout.readline(), f"{name} did not start"
    subprocess.run(["ip", "link", "set", name, "master", "hub", "up"], check=True)
    return Host(name, disk, holder.pid)


def serve(pipe):
    subprocess.run(["sh", "-ec", _BRIDGE], check=True)
    with suppress(EOFError):
        while message := pipe.recv_bytes():
            try:
                function, arguments = cloudpickle.loads(message)
                pipe.send((function(*arguments), ""))
            except BaseException:  # pytest's own failures are no Exception
                pipe.send((None, traceback.format_exc()))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
