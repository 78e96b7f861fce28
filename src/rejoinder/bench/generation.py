"""`bench generate`: the batched beam beside a list of hypotheses for each input."""

from dataclasses import replace
from typing import Any, cast

from rejoinder.bench.baseline import usual_search
from rejoinder.bench.machine import clock, device_name, matmul_peak
from rejoinder.bench.workload import SENTENCE_TOKENS, TARGET_TOKENS, random_model, random_rows
from rejoinder.config.settings import Settings
from rejoinder.devices.world import pick_device
from rejoinder.models.batch import collate
from rejoinder.models.decoding.search import search
from rejoinder.models.encoding import Example
from rejoinder.models.planner.planner import Planner
from rejoinder.progress import say
from rejoinder.store.rows import NetworkRow
from rejoinder.store.tables import chunked
from rejoinder.text.tokens import EOS


def bench_generation(settings: Settings, inputs: int) -> dict[str, Any]:
    """An untrained model would stop anywhere, so this one is made to write a target's length."""
    limits = replace(settings.model, max_sentences=TARGET_TOKENS // SENTENCE_TOKENS)
    rules = replace(settings.search, max_sentence_tokens=SENTENCE_TOKENS - 1)
    model, device = random_model(replace(settings, model=limits)), pick_device(settings.run.device)
    planner = model.network.to(device).eval()
    assert isinstance(planner, Planner)
    planner.content.state_score.bias.data.fill_(-10)
    planner.realiser.project.bias.data[EOS] = -20
    examples = model.encoding(cast(list[NetworkRow], list(random_rows(inputs, settings))))

    def batched(chosen: list[Example]) -> list[list[int]]:
        return [
            [token for sentence in decoded.sentences for token in (*sentence, EOS)]
            for batch in chunked(chosen, settings.run.decode_batch_on(device.type))
            for decoded in search(planner, collate(batch).to(device), rules)
        ]

    def usual(chosen: list[Example]) -> list[list[int]]:
        return [usual_search(planner, example, rules) for example in chosen]

    say(f"Decoding {inputs} inputs our way, then the baseline's.")
    outputs, seconds = [], []
    for way in (batched, usual):
        way(examples[:1])
        started = clock(device)
        outputs.append(way(examples))
        seconds.append(clock(device) - started)
    tokens = sum(map(len, outputs[0]))
    matrices = sum(w.numel() for w in planner.realiser.parameters() if w.dim() == 2)
    useful = 2 * matrices * tokens * rules.beam / seconds[0]  # the word decoder's products alone
    peak = matmul_peak(device, planner.words.weight.dtype)
    differing = [at for at in range(inputs) if outputs[0][at] != outputs[1][at]]
    planner.double()  # rounding can decide between two hypotheses of an untrained model
    exact = batched(examples) if differing else []
    mended = sum([exact[at]] == usual([examples[at]]) for at in differing)
    return {
        "device": device_name(device),
        "beam": rules.beam,
        "inputs": inputs,
        "output_tokens": tokens / inputs,
        "samples_per_s": inputs / seconds[0],
        "baseline_samples_per_s": inputs / seconds[1],
        "speedup": seconds[1] / seconds[0],
        "same_outputs": inputs - len(differing),
        "same_after_fp64_rerun": inputs - len(differing) + mended,
        "useful_gflops": useful / 1e9,
        "peak_gflops": peak / 1e9,
        "share_of_peak": useful / peak,
    }
