"""infra/slurm/train.sbatch under a real Slurm, on two nodes that share only a bucket."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rejoinder.store.paths import copy_folder
from rejoinder.store.root import Root
from rejoinder.store.s3 import S3Path
from support.hosts import PROJECT, address

pytestmark = pytest.mark.scheduler

ROOT = S3Path("rejoinder/slurm")
NODES = ("node-1", "node-2")
JOB_SECONDS = 300
SETTINGS = f"""
ClusterName=test
SlurmctldHost=driver({address("driver")})
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
GresTypes=gpu
StateSaveLocation=/tmp/state
SlurmdSpoolDir=/tmp/spool
SlurmctldPidFile=/tmp/slurmctld.pid
SlurmdPidFile=/tmp/slurmd.pid
SlurmdParameters=config_overrides
NodeName=node-[1-2] NodeAddr={",".join(map(address, NODES))} CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def on(host, *words):
    path = f"PATH={Path(sys.executable).parent}:{os.environ['PATH']}"
    return host.command("SLURM_CONF=/tmp/slurm.conf", path, *words)


def start(host, daemon):
    """It ends with the network."""
    host.outside("/tmp/slurm.conf").write_text(SETTINGS)
    with host.outside("log").open("w") as log:
        subprocess.Popen(on(host, daemon, "-D"), stdout=log, stderr=log)


def run_job(head, first, arguments, stop_after=None):
    """The job's status and output. At `stop_after`, it gets the signal that precedes its limit."""
    small = ["--ntasks-per-node=1", "--gpus-per-node=0", "--cpus-per-task=2", "--chdir=/tmp"]
    script = PROJECT / "infra/slurm/train.sbatch"
    command = on(head, "sbatch", "--wait", "--output=/tmp/said", *small, script, *arguments)
    (said := first.outside("/tmp/said")).write_text("")
    deadline = time.monotonic() + JOB_SECONDS
    job = subprocess.Popen(command)
    while job.poll() is None and time.monotonic() < deadline:
        if stop_after and stop_after in said.read_text():
            subprocess.run(on(head, "scancel", "--signal=TERM", "--name=rejoinder"), check=True)
            stop_after = None
        time.sleep(0.02)
    return job.returncode, said.read_text()


@pytest.mark.skipif(os.geteuid() or not shutil.which("slurmd"), reason="it needs root and Slurm")
def test_a_job_that_is_stopped_goes_on_when_it_is_submitted_again(network, spread, root_copy):
    head, *nodes = (network.host(name, reads=[PROJECT]) for name in ("driver", *NODES))
    for host in (head, *nodes):
        network.call(start, host, "slurmctld" if host is head else "slurmd")
    network.call(copy_folder, root_copy, ROOT)
    job = ["multi", "--root", ROOT, "--set=run.device=cpu", "--set=train.batch_size=8"]
    job += ["--set=train.max_steps=60", "--set=train.validate_every=10"]

    status, said = network.call(run_job, head, nodes[0], job, "step 10: validation")
    assert (status, "with a checkpoint" in said) == (143, True), said
    status, said = network.call(run_job, head, nodes[0], job)
    assert (status, "going on from step" in said, "(2 x cpu, fp32)" in said) == (0, True, True), (
        said
    )
    assert network.call(Root(ROOT).current, "models/multi").details["steps"] == 60
