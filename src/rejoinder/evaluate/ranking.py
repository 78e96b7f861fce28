"""How well a model ranks the true reply among others."""

from torch import Tensor


def ranking_scores(logits: Tensor) -> dict[str, float]:
    """MRR and P@1, from 0 to 100, of [N, K] logits with the true reply first. A tie is a loss."""
    ranks = 1 + (~(logits[:, 1:] < logits[:, :1])).sum(1).double()
    return {
        "mrr": 100 * ranks.reciprocal().mean().item(),
        "p_at_1": 100 * (ranks == 1).double().mean().item(),
    }
