"""The hybrid beam of Hua and Wang (2018): some words are sampled, and coverage is rewarded."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rejoinder.config.settings import HybridSettings
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.models.word_loss import GROUP, likeliest
from rejoinder.text.tokens import PAD

NO_WORD = -1


@dataclass(frozen=True)
class HybridRules:
    settings: HybridSettings
    content: Tensor  # [V + 1] true on content words. The last stands for all that are unknown

    @staticmethod
    def of(settings: HybridSettings, vocabulary: Vocabulary) -> "HybridRules":
        return HybridRules(settings, vocabulary.content)

    def reading(self, source: Tensor) -> "Hybrid":
        """Each input [B, L] seeds its own draws, so neither batches nor devices change them."""
        inputs = source.cpu()
        content = self.content[inputs.clamp_max(len(self.content) - 1)]
        wanted = inputs.masked_fill(~content, NO_WORD).sort(1).values
        wanted[:, 1:].masked_fill_(wanted[:, 1:] == wanted[:, :-1], NO_WORD)
        seeds = ([self.settings.seed, *row[row != PAD].tolist()] for row in inputs)
        return Hybrid(self.settings, wanted.to(source.device), [*map(np.random.default_rng, seeds)])


@dataclass(frozen=True)
class Hybrid:
    settings: HybridSettings
    wanted: Tensor  # [B, L] each of the input's content words once, and NO_WORD
    generators: list[np.random.Generator]

    def select(self, rows: Tensor, places: Iterable[int]) -> "Hybrid":
        """Both name the same examples: `rows` on the device, and `places` on the host."""
        return Hybrid(self.settings, self.wanted[rows], [self.generators[at] for at in places])

    def expand(self, probabilities: Tensor) -> tuple[Tensor, Tensor]:
        """[B, K, C] probabilities and words: the likeliest, then a sample without replacement.

        A draw picks a group of words and then one of them, so it makes no pass over all. The
        probabilities are overwritten.
        """
        best, words = likeliest(probabilities, self.settings.likeliest)
        taken, chosen = [best], [words]
        grouped = probabilities.scatter_(2, words, 0).unflatten(2, (-1, GROUP))
        sums, within = grouped.sum(3), torch.arange(GROUP, device=words.device)
        shape = self.settings.sampled, 2, words.size(1), 1
        uniform = np.stack([generator.random(shape) for generator in self.generators], 2)
        for for_group, for_word in torch.from_numpy(uniform).to(words.device, non_blocking=True):
            group = _draw(sums, for_group)
            members = GROUP * group + within
            word = GROUP * group + _draw(probabilities.gather(2, members), for_word)
            taken.append(probabilities.gather(2, word))
            chosen.append(word)
            left = probabilities.scatter_(2, word, 0).gather(2, members)
            sums.scatter_(2, group, left.sum(2, keepdim=True))
        return torch.cat(taken, 2), torch.cat(chosen, 2)

    def reranks(self, tokens: Tensor) -> bool:
        """Whether coverage ranks the step that follows these [B, K, t + 1]."""
        return bool(self.settings.rerank_every) and tokens.size(2) % self.settings.rerank_every == 0

    def by_coverage(self, tokens: Tensor, candidates: Tensor, scores: Tensor) -> Tensor:
        """[B, K C] places, by how many wanted words each has said, and then by score."""
        wanted = self.wanted[:, None, None]
        said = (tokens.unsqueeze(3) == wanted).any(2, keepdim=True)
        covered = (said | (candidates.unsqueeze(3) == wanted)).sum(3)
        covered = covered.masked_fill(~scores.isfinite(), -1).flatten(1)
        order = scores.flatten(1).argsort(dim=1, descending=True, stable=True)
        return order.gather(
            1, covered.gather(1, order).argsort(dim=1, descending=True, stable=True)
        )


def _draw(weights: Tensor, uniform: Tensor) -> Tensor:
    """A place along the last dimension, in proportion to its weight."""
    bounds = weights.double().cumsum(-1)
    found = torch.searchsorted(bounds, uniform * bounds[..., -1:], right=True)
    return found.clamp_max(weights.size(-1) - 1)
