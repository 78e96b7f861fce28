"""The projection to the vocabulary and its loss, fused and taken a block of rows at a time.

A batch's logits would be the largest tensor of a training step by far. Here a block's gradient
is worked out as soon as its logits are, and the whole tensor never exists.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

BLOCK_ROWS = {"cpu": 1024, "cuda": 8192}
GROUP = 128  # words. Products are up to twice as fast into rows of a multiple of this


def logit_rows(like: Tensor, rows: int, words: int) -> Tensor:
    return like.new_empty(rows, GROUP * math.ceil(words / GROUP))


def write_logits(out: Tensor, hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Into `logit_rows`, whose spare columns get a probability of zero."""
    torch.addmm(bias, hidden, weight.T, out=out[:, : len(bias)])
    out[:, len(bias) :] = -torch.inf
    return out


def likeliest(probabilities: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """As topk, but many times faster: the likeliest words are in the groups with the likeliest."""
    grouped = probabilities.unflatten(2, (-1, GROUP))
    groups = grouped.amax(3).topk(min(count, grouped.size(2))).indices
    words = (GROUP * groups.unsqueeze(3) + torch.arange(GROUP, device=groups.device)).flatten(2)
    best, places = probabilities.gather(2, words).topk(min(count, words.size(2)))
    return best, words.gather(2, places)


def word_loss(
    hidden: Tensor, project: nn.Linear, words: Tensor, log_generate: Tensor, log_copy: Tensor
) -> tuple[Tensor, Tensor]:
    """-log(exp(log_generate) softmax(project(hidden))[word] + exp(log_copy)) for N rows.

    Returns the sum, which has a gradient, and the N terms, which have none. The products take
    the type of `hidden`, and all else that of the weights.
    """
    with torch.autocast(hidden.device.type, enabled=False):
        result: tuple[Tensor, Tensor] = _WordLoss.apply(  # type: ignore[no-untyped-call]
            hidden, *project.parameters(), log_generate, log_copy, words, torch.is_grad_enabled()
        )
    return result


def _for_tensor_cores(weight: Tensor, bias: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """In that type, and filled to whole groups with words of probability zero."""
    spare = -len(bias) % GROUP
    return F.pad(weight.to(dtype), (0, 0, 0, spare)), F.pad(
        bias.to(dtype), (0, spare), value=-torch.inf
    )


class _WordLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        log_generate: Tensor,
        log_copy: Tensor,
        words: Tensor,
        training: bool,
    ) -> tuple[Tensor, Tensor]:
        exact, known, lowered = weight.dtype, len(bias), hidden.dtype != weight.dtype
        if lowered:
            weight, bias = _for_tensor_cores(weight, bias, hidden.dtype)
        size = len(bias)
        block_rows = math.ceil(len(words) / math.ceil(len(words) / BLOCK_ROWS[hidden.device.type]))
        losses = torch.empty_like(log_copy)
        shares = torch.empty_like(log_copy)  # how much of each probability was generated
        d_hidden, d_weight, d_bias = (
            torch.zeros(like.shape if training else 0, dtype=exact, device=like.device)
            for like in (hidden, weight, bias)
        )
        block = logit_rows(hidden, block_rows, size)
        for start in range(0, len(words), block_rows):
            rows = slice(start, start + block_rows)
            inputs, word = hidden[rows], words[rows, None]
            logits = write_logits(block[: len(word)], inputs, weight, bias)
            p = logits.softmax(1, exact) if lowered else torch.softmax(logits, 1, out=logits)
            chosen = p.gather(1, word)
            generated = log_generate[rows] + chosen[:, 0].clamp_min(torch.finfo(exact).tiny).log()
            losses[rows] = -torch.logaddexp(generated, log_copy[rows])
            shares[rows] = (generated + losses[rows]).exp()
            if training:
                # d loss / d logits = share (softmax - one hot). The share goes on the narrow
                # factors, which saves a pass over the block.
                slope, share = p.scatter_(1, word, chosen - 1), shares[rows]
                d_bias.addmv_(slope[:, :size].T, share)
                slope = slope.to(hidden.dtype)[:, :size]
                shared = (inputs * share[:, None]).to(hidden.dtype)
                d_hidden[rows] = (slope @ weight) * share[:, None]
                d_weight.add_(slope.T @ shared) if lowered else d_weight.addmm_(slope.T, shared)
        ctx.save_for_backward(d_hidden, d_weight[:known], d_bias[:known], -shares, shares - 1)
        ctx.mark_non_differentiable(losses)
        return losses.sum(), losses

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * upstream[0] for gradient in ctx.saved_tensors), None, None
