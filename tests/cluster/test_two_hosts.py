"""DDP and ZeRO under torchrun, on two hosts that share only a bucket."""

import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from torch.testing import assert_close

from rejoinder.devices.launch import GRACE_SECONDS
from rejoinder.models.weights import load_weights
from rejoinder.store.paths import copy_folder
from rejoinder.store.root import Root
from rejoinder.store.s3 import S3Path
from support.commands import Done, rejoinder
from support.hosts import PROJECT
from support.trained import curves

pytestmark = pytest.mark.cluster

ROOT = S3Path("rejoinder/two-hosts")
TRAIN = [
    *("train", "multi", "--set=run.device=cpu", "--set=run.log_every=5", "--set=model.dropout=0"),
    *("--set=train.batch_size=7", "--set=train.max_steps=20", "--set=train.validate_every=5"),
]
ZERO = ["--set=engine.name=deepspeed", "--set=engine.zero_stage=2"]


def torchrun(hosts, job, stop_after=None):
    """What each host's launcher did. `stop_after` is a line on which the last rank gets SIGTERM."""
    launcher = [Path(sys.executable).with_name("torchrun"), "--nnodes=2"]
    launcher += [f"--master-addr={hosts[0].name}"]
    logs = [(host.outside("out"), host.outside("err")) for host in hosts]
    with ExitStack() as running:
        nodes = []
        for rank, (host, (out, err)) in enumerate(zip(hosts, logs, strict=True)):
            command = host.command(*launcher, f"--node-rank={rank}", "-m", "rejoinder", *job)
            with out.open("w") as stdout, err.open("w") as stderr:
                nodes.append(subprocess.Popen(command, stdout=stdout, stderr=stderr))
            running.callback(end, nodes[-1])
        while all(node.poll() is None for node in nodes):
            if stop_after and stop_after in logs[0][1].read_text():
                psutil.Process(nodes[-1].pid).children()[0].terminate()
                stop_after = None
            time.sleep(0.02)
        for node in nodes:
            with suppress(subprocess.TimeoutExpired):  # it may be waiting for one that has failed
                node.wait(GRACE_SECONDS)
    return [
        Done(node.returncode, out.read_text(), err.read_text())
        for node, (out, err) in zip(nodes, logs, strict=True)
    ]


def end(launcher):
    if launcher.poll() is None:
        for process in (*psutil.Process(launcher.pid).children(recursive=True), launcher):
            process.kill()
        launcher.wait()


def test_a_stopped_run_goes_on_from_the_other_host_to_the_model_of_one_process(
    network, spread, root_copy, tmp_path
):
    hosts = [network.host(name, reads=[PROJECT]) for name in ("node-1", "node-2")]
    network.call(copy_folder, root_copy, ROOT)
    job = [*TRAIN, "--root", ROOT]
    first, second = network.call(torchrun, hosts, job, "step 5: validation")
    assert "with a checkpoint" in first.err, first.err + second.err

    first, second = network.call(torchrun, hosts[::-1], [*job, *ZERO])
    assert (first.status, second.status) == (0, 0), first.err + second.err
    assert "going on from step" in first.err
    assert "Not logged" not in first.err
    assert ["(2 x cpu, fp32)" in done.err for done in (first, second)] == [True, False]
    stored = network.call(Root(ROOT).current, "models/multi")
    assert (first.out, second.out) == (f"{stored.data}\n", "")

    assert rejoinder(*TRAIN, "--root", root_copy).status == 0
    network.call(copy_folder, ROOT / "models", tmp_path / "fetched/models")
    found, alone = (Root(r).current("models/multi") for r in (tmp_path / "fetched", root_copy))
    assert found.fingerprint == alone.fingerprint
    weights = (load_weights(result.data / "weights.safetensors") for result in (found, alone))
    assert_close(*weights, rtol=0, atol=1e-5)
    assert curves(found) == pytest.approx(curves(alone), rel=1e-4)
