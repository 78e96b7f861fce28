"""How well a network predicts real targets, and a planner their plans, beside plain baselines."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import count, takewhile

import torch
from torch import Tensor

from rejoinder.config.settings import SearchSettings
from rejoinder.models.batch import POOL_BATCHES, Batch, bucketed, collate
from rejoinder.models.encoding import FIRST_PHRASE
from rejoinder.models.folder import Model
from rejoinder.models.planner.content import select
from rejoinder.models.planner.planner import PlanLosses
from rejoinder.store.rows import NetworkRow
from rejoinder.store.tables import chunked
from rejoinder.text.tokens import PAD, UNK

Counts = dict[str, float]  # which add up over any division of the examples

MAX_EXPONENT = 700  # a float's limit, which a diverging model can pass


def perplexity(loss: float, tokens: float) -> float:
    return math.exp(min(loss / tokens, MAX_EXPONENT))


@torch.inference_mode()
def likelihood_counts(
    rows: Iterable[NetworkRow],
    model: Model,
    unigram: Tensor,
    search: SearchSettings,
    batch_size: int,
) -> Counts:
    """Teacher-forced: each word and each selection is predicted from the true ones before it."""

    def counted(batch: Batch) -> Counts:
        losses = model.network(batch.to(model.network.device))
        words = batch.target[batch.target != PAD]
        counts: Counts = {
            "loss": losses.words.sum().item(),
            "unigram_loss": -unigram[words.masked_fill(words >= len(unigram), UNK)].sum().item(),
            "tokens": len(words),
        }
        if isinstance(losses, PlanLosses):
            counts |= selection_counts(batch, losses.selection_logits.cpu(), search)
        return counts

    return _total(
        counted(collate([pool[at] for at in chosen]))
        for pool in map(model.encoding, chunked(rows, POOL_BATCHES * batch_size))
        for chosen in bucketed(
            range(len(pool)),
            [len(e.source) for e in pool],
            [len(e.target) for e in pool],
            batch_size,
        )
    )


def likelihood_scores(shares: Iterable[Counts]) -> dict[str, float]:
    counts = _total(shares)
    return {
        "perplexity": perplexity(counts["loss"], counts["tokens"]),
        "unigram_perplexity": perplexity(counts["unigram_loss"], counts["tokens"]),
        **selection_scores(counts),
    }


def selection_counts(batch: Batch, logits: Tensor, search: SearchSettings) -> Counts:
    sentences = torch.arange(batch.styles.size(1)) < batch.sentences.unsqueeze(1)
    used = batch.selections[:, 1:-1, FIRST_PHRASE:][sentences].bool()
    offered = (batch.bank[:, FIRST_PHRASE:, 0] != PAD).repeat_interleave(batch.sentences, 0)
    logits = logits[:, :-1, FIRST_PHRASE:][sentences].masked_fill(~offered, -torch.inf)
    picked, some = select(logits.sigmoid(), search), used.any(1)
    order = logits[some].argsort(dim=1, descending=True, stable=True)
    return {
        "used": int(used.sum()),
        "picked": int(picked.sum()),
        "right": int((picked & used).sum()),
        "ranked": int(some.sum()),
        "precision": _average_precisions(used[some].gather(1, order)),
        "first_precision": _average_precisions(used[some]),
        **{f"used at {place}": times for place, times in enumerate(used.sum(0).tolist())},
        **{f"offered at {place}": times for place, times in enumerate(offered.sum(0).tolist())},
    }


def selection_scores(counts: Counts) -> dict[str, float]:
    """0 to 100, beside always picking the bank's first phrases, as many as suits its F1 best."""
    if not counts["ranked"]:
        return {}
    right = picked = best = 0.0
    for place in takewhile(lambda place: f"used at {place}" in counts, count()):
        right, picked = right + counts[f"used at {place}"], picked + counts[f"offered at {place}"]
        best = max(best, 200 * right / (picked + counts["used"]))
    return {
        "selection_f1": 200 * counts["right"] / (counts["picked"] + counts["used"]),
        "first_phrases_f1": best,
        "selection_map": 100 * counts["precision"] / counts["ranked"],
        "first_phrases_map": 100 * counts["first_precision"] / counts["ranked"],
    }


def _total(shares: Iterable[Counts]) -> Counts:
    total: Counts = defaultdict(float)
    for counts in shares:
        for name, amount in counts.items():
            total[name] += amount
    return total


def _average_precisions(used: Tensor) -> float:
    """Summed over rankings [N, M], each true where its phrase was used."""
    precision = used.cumsum(1) / torch.arange(1, used.size(1) + 1)
    return float(((precision * used).sum(1) / used.sum(1)).sum())
