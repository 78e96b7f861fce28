"""Two processes on the CPU, started in each of the ways that users start them.

Starting them takes longer than training, so most cases share the two of `trained`.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from rejoinder.config.systems import load_system
from rejoinder.context import continuing
from rejoinder.devices.launch import in_new_processes
from rejoinder.devices.world import World, joined
from rejoinder.errors import StoppedError, UserError
from rejoinder.models.weights import load_weights
from rejoinder.store.root import Recipe, Root
from rejoinder.tracking.metrics import read_metrics
from rejoinder.train.checkpoint import read_checkpoint
from rejoinder.train.tasks.text_task import train_system
from support import isolated
from support.commands import REJOINDER, rejoinder, show, spawned
from support.trained import curves, last_weights, runs

pytestmark = pytest.mark.distributed

PROGRAMS = Path(sys.executable).parent

# A batch of 7 does not divide evenly and leaves a pass with one example, for which torch takes
# other kernels. The demo's epoch ends within the 20 steps.
EXACT = [
    "run.device=cpu",
    "model.dropout=0",
    "train.batch_size=7",
    "train.max_steps=20",
    "train.validate_every=20",
    "run.log_every=5",
]
LONG = ["run.device=cpu", "train.max_steps=24", "train.validate_every=6"]
TWO_PASSES = [*EXACT, "engine.accumulate=2"]


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def zero(stage):
    return ["engine.name=deepspeed", f"engine.zero_stage={stage}"]


def train_each(cases, world):
    """What `rejoinder train multi` has a rank do, for each root and its settings."""
    results = {}
    for name, (root, assignments) in cases.items():
        context = continuing(str(root), None, None, assignments)
        vocabulary, system = context.root.current("vocabulary"), load_system("multi")
        results[name] = train_system(context.root, system, vocabulary, context.settings, world)
    return results


@dataclass
class Interrupted:
    root: Path
    status: int
    said: str
    checkpoint_step: int
    records: list


def interrupted(root, assignments, after, interrupt):
    """A command that has validated step `after`, when `interrupt` is given it and the rest."""
    command = [*REJOINDER, "train", "multi", "--root", root, "--devices=2", *sets(*assignments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert any(f"step {after}: validation" in line for line in process.stderr)
        parent = psutil.Process(process.pid)
        interrupt(parent, parent.children(recursive=True))
        said = process.stderr.read()  # which ends only when every one of them has
        assert process.stdout.read() == ""  # where DeepSpeed would log
    path = max(root.glob("models/multi/*/checkpoint.pt"), key=lambda p: p.stat().st_mtime)
    step = read_checkpoint(path)["progress"]["step"]
    return Interrupted(root, process.returncode, said, step, read_metrics(path.parent)[:1])


@pytest.fixture(scope="module")
def fresh_root(demo_root, tmp_path_factory):
    return lambda: shutil.copytree(demo_root, tmp_path_factory.mktemp("copy") / "root")


@pytest.fixture(scope="module")
def in_two_processes(pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(pytestconfig.rootpath)  # the ranks import this module
        yield partial(in_new_processes, device="cpu", size=2)


@pytest.fixture(scope="module")
def alone(fresh_root):
    return train_each({"": (fresh_root(), EXACT)}, World(torch.device("cpu")))[""]


@pytest.fixture(scope="module")
def terminated(fresh_root):
    """As Slurm does it, the loaders' workers too. Then a wrapper passes its own signal on."""

    def terminate(parent, others):
        for process in (parent, *others):
            process.terminate()
        time.sleep(0.02)
        parent.terminate()

    return interrupted(fresh_root(), [*LONG, "engine.loader_workers=1"], 6, terminate)


@pytest.fixture(scope="module")
def killed(fresh_root):
    return interrupted(fresh_root(), [*LONG, *zero(2)], 12, lambda parent, _: parent.kill())


@pytest.fixture(scope="module")
def trained(fresh_root, terminated, killed, in_two_processes):
    cases = {
        "ddp": (fresh_root(), TWO_PASSES),
        "undisturbed": (fresh_root(), LONG),
        "terminated": (terminated.root, LONG),
        "killed, ddp": (shutil.copytree(killed.root, killed.root.with_name("copy")), LONG),
        "killed, zero-1": (killed.root, [*LONG, *zero(1)]),
    }
    for stage in (0, 1, 2):
        cases[f"zero-{stage}"] = fresh_root(), [*TWO_PASSES, *zero(stage)]
    for stage in (0, 2):
        cases[f"fp16, zero-{stage}"] = fresh_root(), [*EXACT, *zero(stage), "train.precision=fp16"]
    return in_two_processes(partial(train_each, cases))


@pytest.fixture(scope="module")
def own_network():
    command = ["unshare", "--net", "--map-root-user", sys.executable, isolated.__file__]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("the launchers listen on every interface, and no network namespace can be made")
    return command


def assert_same_model(found, expected):
    assert found.fingerprint == expected.fingerprint
    for name in ("model.json", "vocabulary.json"):
        assert (found.data / name).read_bytes() == (expected.data / name).read_bytes()
    weights = (load_weights(result.data / "weights.safetensors") for result in (found, expected))
    assert_close(*weights, rtol=0, atol=1e-5)
    assert curves(found) == pytest.approx(curves(expected), rel=1e-4)


def test_several_passes_give_the_model_of_one(alone, root_copy):
    done = rejoinder("train", "multi", "--root", root_copy, *sets(*EXACT, "engine.accumulate=3"))
    assert done.status == 0, done.err
    assert_same_model(Root(root_copy).current("models/multi"), alone)


@pytest.mark.parametrize("engine", ["ddp", "zero-0", "zero-1", "zero-2"])
def test_each_engine_gives_the_model_of_a_single_process(alone, trained, engine):
    assert_same_model(trained[engine], alone)


def test_zero_2_under_the_deepspeed_launcher(alone, root_copy, own_network):
    launcher = [PROGRAMS / "deepspeed", "--num_accelerators=2", "--master_addr=127.0.0.1"]
    job = ["--module", "rejoinder", "train", "multi", "--root", root_copy]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "DS_ACCELERATOR": "cpu"}
    command = [*own_network, *launcher, *job, *sets(*TWO_PASSES, *zero(2))]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "(2 x cpu, fp32)" in done.stderr
    assert_same_model(Root(root_copy).current("models/multi"), alone)


@pytest.mark.parametrize("stage", [0, 2])
def test_fp16_under_deepspeed_takes_steps_of_the_right_size(alone, trained, stage):
    found, expected = curves(trained[f"fp16, zero-{stage}"]), curves(alone)
    assert found[20, "train_loss"] != expected[20, "train_loss"]
    for key in ((20, "train_selection_loss"), (20, "validation_perplexity")):
        assert found[key] == pytest.approx(expected[key], rel=0.02)


def assert_went_on(resumed, earlier, undisturbed, tolerance):
    assert 0 < earlier.checkpoint_step < resumed.details["steps"]
    assert read_metrics(resumed.path)[:1] == earlier.records  # its time shows it was not redone
    assert_close(last_weights(resumed), last_weights(undisturbed), rtol=0, atol=tolerance)


def test_sigterm_to_every_process_leaves_a_checkpoint_to_go_on_from(terminated, trained, demo_root):
    status, said = terminated.status, terminated.said
    assert (status, "with a checkpoint" in said, "Traceback" in said) == (143, True, False)
    assert_went_on(trained["terminated"], terminated, trained["undisturbed"], 0)
    assert curves(trained["terminated"]) == pytest.approx(curves(trained["undisturbed"]))
    assert len(runs(terminated.root)) == len(runs(demo_root)) + 1


@pytest.mark.parametrize("engine", ["ddp", "zero-1"])
def test_a_run_killed_under_zero_2_goes_on_under_another_engine(killed, trained, engine):
    assert killed.status == -signal.SIGKILL
    assert_went_on(trained[f"killed, {engine}"], killed, trained["undisturbed"], 1e-5)


def lose_a_rank(world):
    world.gather(None)
    if not world.is_main:
        signal.raise_signal(signal.SIGKILL)
    world.gather(None)


def test_a_killed_rank_is_named_and_not_the_others_lost_connections(in_two_processes):
    with pytest.raises(OSError, match=r"status -9\. Memory may have run out"):
        in_two_processes(lose_a_rank)


def test_a_rank_that_fails_alone_does_not_wait_to_leave(tmp_path, monkeypatch):
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        monkeypatch.setenv(name, "")  # so that what `joined` sets is undone
    with suppress(MemoryError), joined(torch.device("cpu"), 0, 1, f"file://{tmp_path}/meeting"):
        raise MemoryError
    assert dist.is_initialized()
    dist.destroy_process_group()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the threads' names in /proc")
@pytest.mark.parametrize("ending", [None, UserError("wrong"), StoppedError("stopped")])
def test_the_threads_for_agreeing_end_though_an_engine_keeps_the_world(
    ending, tmp_path, monkeypatch
):
    """One that frees its last tensor while Python shuts down aborts a finished job."""

    def gloo_threads():
        return {p for p in Path("/proc/self/task").glob("*/comm") if "gloo_run" in p.read_text()}

    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        monkeypatch.setenv(name, "")
    before = gloo_threads()
    meeting = f"file://{tmp_path}/meeting"
    with suppress(UserError, StoppedError), joined(torch.device("cpu"), 0, 1, meeting) as kept:
        dist.all_reduce(torch.ones(1), group=kept.cpu_group())
        assert gloo_threads() - before
        if ending:
            raise ending
    assert gloo_threads() <= before


def test_replies_are_the_same_from_two_processes(demo_root, root_copy):
    shutil.rmtree(root_copy / "outputs")
    done = rejoinder("generate", "generic", "multi", "--root", root_copy, "--devices", 2)
    assert done.status == 0, done.err
    for stage in ("outputs/generic", "outputs/multi"):
        found, expected = (
            sorted(show(stage, root), key=lambda row: row["sample_id"])
            for root in (root_copy, demo_root)
        )
        assert found == expected
    found, expected = (Root(root).current("outputs/multi") for root in (root_copy, demo_root))
    assert found.details == pytest.approx(expected.details, rel=1e-5)
    assert len(list(found.data.iterdir())) == 2


def build_apart(roots, world):
    """What each rank is told when it has a root of its own, and then settings of its own."""
    said = []
    for root, seed in ((roots[world.rank], 0), (roots[0], world.rank)):
        with pytest.raises(UserError) as refused:
            world.build(Root(root), Recipe("stage", 1, {"seed": seed}), pytest.fail)
        said.append(str(refused.value))
    return world.gather(said)


def test_ranks_that_differ_in_root_or_settings_do_no_work(in_two_processes, tmp_path):
    roots = [tmp_path / "first", tmp_path / "second"]
    first, second = in_two_processes(partial(build_apart, roots))
    assert first == second
    assert "Rank 1 does not see rank 0's" in first[0]
    assert "Rank 1 has other settings" in first[1]
    assert [path.name for path in roots[0].iterdir()] == ["stage"]


def test_a_mistake_in_the_ranks_is_one_message(root_copy):
    done = spawned(
        "train", "multi", "--root", root_copy, "--devices", 2, *sets("train.batch_size=1")
    )
    assert done.status == 2
    assert len(done.err.splitlines()) == 1
    assert "cannot be divided among 2 devices" in done.err


def test_a_launcher_may_not_run_the_spark_stages(monkeypatch):
    for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE"):
        monkeypatch.setenv(name, "1")
    done = rejoinder("run")
    assert (done.status, "Run `run` by itself" in done.err) == (2, True)
