"""Additive attention (Bahdanau et al. 2015), for a decoder that takes one step at a time.

    a = softmax_j(v . tanh(W_k h_j + W_q s)),  c = sum_j a_j h_j

Left to autograd, every step would keep its tanh [B, L, A], and make gradients as large as the keys
and the values. Here the tanh is made again in the backward pass, the keys' gradient grows in place,
and the values' is one product after the last step.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Attention(nn.Module):
    def __init__(self, values: int, queries: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(values, width)  # W_k
        self.query = nn.Linear(queries, width, bias=False)  # W_q
        self.score = nn.Linear(width, 1, bias=False)  # v
        self.output = nn.Linear(values, queries, bias=False)

    def over(self, values: Tensor, mask: Tensor) -> "Reading":
        values = values.to(self.key.weight.dtype).contiguous()
        return Reading(self, self.key(values).to(values.dtype), values, mask)


class Reading:
    """An attention with what it attends to: keys [B, L, A], values [B, L, H] and a mask [B, L]."""

    def __init__(self, attention: Attention, keys: Tensor, values: Tensor, mask: Tensor) -> None:
        self._attention, self._read = attention, (keys, values, mask)
        score = attention.score.weight[0]
        self._tape = _Tape(keys.detach(), values.detach(), score.detach(), ~mask.unsqueeze(1))
        self._ticket = _Collect.apply(keys, values, score, self._tape)  # type: ignore[no-untyped-call]

    def select(self, rows: Tensor) -> "Reading":
        return Reading(self._attention, *(tensor[rows] for tensor in self._read))

    def __call__(self, states: Tensor) -> Tensor:
        """The projected contexts of K states [N, K, D] for each of the first N examples."""
        queries = self._attention.query(states)
        contexts = _Attend.apply(queries, self._ticket, self._tape)  # type: ignore[no-untyped-call]
        projected: Tensor = self._attention.output(contexts)
        return projected


@dataclass
class _Tape:
    """What the steps read, and the gradients that they gather."""

    keys: Tensor
    values: Tensor
    score: Tensor
    padding: Tensor
    d_score: list[Tensor] = field(default_factory=list)  # v's, from each step
    weights: list[Tensor] = field(default_factory=list)
    d_contexts: list[Tensor] = field(default_factory=list)

    @cached_property
    def d_features(self) -> Tensor:
        """The keys' gradient, but for a factor of v."""
        return torch.zeros_like(self.keys)

    @cached_property
    def _scratch(self) -> Tensor:
        return self.keys.new_empty(0)

    def features(self, queries: Tensor) -> Tensor:
        """[N, K, L, A], valid until the next call. Fresh memory would cost as much as the tanh."""
        keys, out = self.keys[: len(queries), None], self._scratch.resize_(0)
        return torch.add(keys, queries.unsqueeze(2), out=out).tanh_()


class _Attend(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, queries: Tensor, _ticket: Tensor, tape: _Tape) -> Tensor:
        rows = slice(len(queries))
        scores = tape.features(queries) @ tape.score
        weights = scores.masked_fill_(tape.padding[rows], -torch.inf).softmax(2)
        ctx.tape = tape
        ctx.save_for_backward(queries, weights)
        return weights @ tape.values[rows]

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        (d_contexts,), (queries, weights), tape = upstream, ctx.saved_tensors, ctx.tape
        rows = slice(len(queries))
        d_weights = d_contexts @ tape.values[rows].mT
        d_scores = weights * (d_weights - (weights * d_weights).sum(2, keepdim=True))
        features = tape.features(queries)
        tape.d_score.append(d_scores.flatten() @ features.flatten(0, 2))
        slopes = torch.ops.aten.tanh_backward(d_scores.unsqueeze(3), features, grad_input=features)
        for slope in slopes.unbind(1):
            tape.d_features[rows].add_(slope)
        to_every_row = (0, 0, 0, 0, 0, len(tape.keys) - len(queries))
        tape.weights.append(F.pad(weights, to_every_row))
        tape.d_contexts.append(F.pad(d_contexts, to_every_row))
        return slopes.sum(2) * tape.score, queries.new_zeros(()), None


class _Collect(torch.autograd.Function):
    """Every step takes its ticket, so autograd comes here only after all of them."""

    @staticmethod
    def forward(ctx: Any, keys: Tensor, _values: Tensor, _score: Tensor, tape: _Tape) -> Tensor:
        ctx.tape = tape
        return keys.new_zeros(())

    @staticmethod
    def backward(ctx: Any, *_upstream: Tensor) -> tuple[Tensor | None, ...]:
        tape = ctx.tape
        del ctx.tape  # its sums must not be added to twice
        d_values = torch.cat(tape.weights, 1).mT @ torch.cat(tape.d_contexts, 1)
        return tape.d_features * tape.score, d_values, torch.stack(tape.d_score).sum(0), None
