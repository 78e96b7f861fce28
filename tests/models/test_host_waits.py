"""Counts, on a CPU, the calls of a beam search that would make the host wait for a GPU."""

from collections import Counter
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode

from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.models.batch import collate
from rejoinder.models.decoding.beam import beam_search
from support.networks import phrased_examples, random_network
from support.planners import random_planner

SEARCH = replace(load_settings().search, beam=3, max_sentence_tokens=6)
READS = {"item", "tolist", "numpy", "cpu", "nonzero", "__bool__", "__int__", "__index__"}
COPIES = {"tensor", "new_tensor"}  # from the host, which wait too


class Waits(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.calls = Counter()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = function.__name__
        if name in ("__getitem__", "__setitem__"):
            places = args[1] if isinstance(args[1], tuple) else [args[1]]
            if any(isinstance(p, list) or getattr(p, "dtype", None) is torch.bool for p in places):
                self.calls["by mask or list"] += 1
        elif name in READS | COPIES or name == "log":
            self.calls[name] += 1
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["multi", "seq2seq"])
@torch.inference_mode()
def test_the_host_waits_once_a_token(name):
    system = load_system(name)
    network = random_planner() if system.kind == "planner" else random_network(system)
    examples = phrased_examples(3)
    _, writer = network.outline(collate(examples), SEARCH, False)
    with Waits() as waits:
        beam_search(writer, SEARCH, banned=[[8, 9]])
    tokens = waits.calls.pop("log")  # a step takes one logarithm
    assert waits.calls.pop("numpy") == tokens > 3
    # One more for the ban, and at most one each time that the batch has other examples.
    assert waits.calls.total() <= 1 + len(examples)
