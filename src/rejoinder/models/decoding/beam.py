"""Batched beam search, over any network's next-word probabilities.

The host reads the beams once a token, and decides from that copy. Any other read, such as indexing
by a mask or a list, would make it wait for a GPU again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from rejoinder.config.settings import SearchSettings
from rejoinder.models.decoding.hybrid import Hybrid
from rejoinder.models.word_loss import likeliest
from rejoinder.text.tokens import BOS, END, EOS, PAD, SPECIAL_TOKENS

States = tuple[Tensor, ...]
Banned = Sequence[Sequence[int]]  # runs of words that no hypothesis may have

_Bans = Sequence[tuple[Tensor, int]]  # each run, as all but its last word and then that word
_STOPS = [EOS, END]
SURE = 0.5  # above this probability, as within a copied phrase, a word may come again


class Writer(Protocol):
    """A decoder, with all that it reads of B examples."""

    @property
    def start(self) -> States:
        """Each [B, ...]."""

    @property
    def sentences(self) -> Tensor:
        """[B] how many to write, each ending in EOS."""

    @property
    def may_end_after(self) -> int | None:
        """So many words. If given, `sentences` is only a limit, and the last one ends in END."""

    def step(self, previous: Tensor, sentence: Tensor, state: States, /) -> tuple[Tensor, States]:
        """For K hypotheses [B, K] with states [B, K, ...]: [B, K, V], as wide as `logit_rows`."""

    def select(self, rows: Tensor) -> Self: ...


@dataclass(frozen=True)
class Hypothesis:
    score: float  # mean log-probability, each sentence's end included
    tokens: list[int]


@dataclass(frozen=True)
class _Beams:
    """K hypotheses for each example that is still being decoded."""

    scores: Tensor  # [B, K] summed log-probability; -inf marks an empty place
    tokens: Tensor  # [B, K, t + 1] from BOS on
    words: Tensor  # [B, K, t + 2] the same without BOS or stops, after two or more PADs
    sentence: Tensor  # [B, K] which one is being written
    written: Tensor  # [B, K] how many words it has
    state: States

    def select(self, rows: Tensor) -> "_Beams":
        tensors = {name: tensor[rows] for name, tensor in vars(self).items() if name != "state"}
        return _Beams(**tensors, state=tuple(part[rows] for part in self.state))


def beam_search(
    writer: Writer,
    settings: SearchSettings,
    hybrid: Hybrid | None = None,
    banned: Banned = (),
    trigram: int = 3,
    content: Tensor | None = None,
) -> list[Hypothesis]:
    """A hypothesis ends with its last sentence, and an example once `beam` have ended.

    `trigram` is how many of the writer's tokens stand for three words. `content` [V + 1] is true
    on the words that a sentence should have only once.
    """
    once = trigram if settings.block_trigrams else 0
    beams = _first_beams(writer.start, settings.beam)
    device = beams.scores.device
    bans = [(beams.words.new_tensor(lead), last) for *lead, last in banned]
    active, written = np.arange(len(beams.scores)), np.zeros(beams.scores.shape)
    ended: list[list[tuple[float, list[int]]]] = [[] for _ in active]
    while len(active):
        beams = _step(writer, beams, written, settings, hybrid, bans, once, content)
        is_last = (beams.sentence >= writer.sentences[:, None]) | (beams.tokens[..., -1] == END)
        scores, complete, written, tokens = _on_host(beams, is_last)
        beams.scores.masked_fill_(is_last, -torch.inf)
        for row, place in np.argwhere(complete & np.isfinite(scores)):
            own = tokens[row, place, 1:].tolist()
            ended[active[row]].append((float(scores[row, place]) / len(own), own))
        wanting = np.array([len(ended[example]) < settings.beam for example in active])
        going = np.flatnonzero(wanting & (np.isfinite(scores) & ~complete).any(1))
        if len(going) < len(active):
            active, written, rows = active[going], written[going], _sent(going, device)
            beams, writer = beams.select(rows), writer.select(rows)
            hybrid = hybrid and hybrid.select(rows, going.tolist())
    return [Hypothesis(*max(found)) for found in ended]


def parted(tokens: list[int]) -> list[list[int]]:
    """The words before each EOS or END."""
    ends = [at for at, token in enumerate(tokens) if token in _STOPS]
    return [tokens[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)]


def _on_host(beams: _Beams, complete: Tensor) -> tuple[NDArray[Any], ...]:
    """The scores, `complete`, `written` and the tokens, in one transfer. A double holds each."""
    columns = torch.stack([part.double() for part in (beams.scores, complete, beams.written)], 2)
    read = torch.cat([columns, beams.tokens.double()], 2).numpy(force=True)
    return read[..., 0], read[..., 1] > 0, read[..., 2], read[..., 3:].astype(np.int64)


def _sent(places: NDArray[np.intp], device: torch.device) -> Tensor:
    return torch.from_numpy(places).to(device, non_blocking=True)


def _first_beams(start: States, width: int) -> _Beams:
    state = tuple(part.unsqueeze(1).repeat_interleave(width, 1) for part in start)
    scores = state[0].new_full(state[0].shape[:2], -torch.inf)
    scores[:, 0] = 0
    zeros = torch.zeros_like(scores, dtype=torch.long)
    tokens, words = zeros.new_full((*zeros.shape, 1), BOS), zeros.new_full((*zeros.shape, 2), PAD)
    return _Beams(scores, tokens, words, zeros, zeros, state)


def _step(
    writer: Writer,
    beams: _Beams,
    written: NDArray[Any],
    settings: SearchSettings,
    hybrid: Hybrid | None,
    bans: _Bans,
    once: int,
    content: Tensor | None,
) -> _Beams:
    """Extend each hypothesis by a token, and keep each example's best. `written` is the host's."""
    size, width = beams.scores.shape
    probabilities, state = writer.step(beams.tokens[..., -1], beams.sentence, beams.state)
    _ban(probabilities, beams.words, bans)
    _ban_repeats(probabilities, beams.words, once)
    if content is not None:
        _ban_said_words(probabilities, beams, content)
    _forbid(probabilities, beams, written, writer, settings)

    # Logs only of each hypothesis's best, since no other word can be among the example's best.
    best, candidates = hybrid.expand(probabilities) if hybrid else likeliest(probabilities, width)
    scores = beams.scores.unsqueeze(2) + best.log()
    if hybrid and hybrid.reranks(beams.tokens):
        chosen = hybrid.by_coverage(beams.tokens, candidates, scores)[:, :width]
    else:
        chosen = scores.flatten(1).topk(width, 1).indices
    token = candidates.flatten(1).gather(1, chosen)
    origin = torch.arange(size, device=chosen.device).unsqueeze(1), chosen // best.size(2)
    stops, words = (token == EOS) | (token == END), beams.words[origin]
    return _Beams(
        scores=scores.flatten(1).gather(1, chosen),
        tokens=torch.cat([beams.tokens[origin], token.unsqueeze(2)], 2),
        words=torch.where(
            stops.unsqueeze(2),
            F.pad(words, (1, 0), value=PAD),
            torch.cat([words, token.unsqueeze(2)], 2),
        ),
        sentence=beams.sentence[origin] + stops,
        written=(beams.written[origin] + 1).masked_fill(stops, 0),
        state=tuple(part[origin] for part in state),
    )


def _ban(probabilities: Tensor, words: Tensor, bans: _Bans) -> None:
    """Zero each word that would complete a banned run, in place."""
    for lead, last in bans:
        if (start := words.size(2) - len(lead)) >= 0:
            probabilities[..., last] *= (words[..., start:] != lead).any(2)


def _ban_repeats(probabilities: Tensor, words: Tensor, length: int) -> None:
    """Zero each word that would complete a run of this length for the second time, in place."""
    if 0 < length <= words.size(2):
        runs = words.unfold(2, length, 1)
        repeats = (runs[..., :-1] == runs[..., -1:, 1:]).all(3)
        probabilities.scatter_(2, runs[..., -1].masked_fill(~repeats, PAD), 0)


def _ban_said_words(probabilities: Tensor, beams: _Beams, content: Tensor) -> None:
    """Zero each content word that the sentence has already, in place."""
    back = torch.arange(beams.words.size(2), 0, -1, device=probabilities.device)
    words = beams.words.masked_fill(back > beams.written.unsqueeze(2), PAD)
    repeats = content[words.clamp_max(len(content) - 1)] & (probabilities.gather(2, words) <= SURE)
    probabilities.scatter_(2, words.masked_fill(~repeats, PAD), 0)


def _forbid(
    probabilities: Tensor,
    beams: _Beams,
    written: NDArray[Any],
    writer: Writer,
    settings: SearchSettings,
) -> None:
    """Zero what may not come next, in place. A hypothesis is always left some way on."""
    rows, device = probabilities.view(-1, probabilities.size(2)), probabilities.device
    stops = torch.stack([rows[:, stop] for stop in _STOPS], 1)
    stops.clamp_min_(torch.finfo(probabilities.dtype).tiny)
    rows[:, : len(SPECIAL_TOKENS)] = 0
    rows.index_fill_(0, _sent(np.flatnonzero(written >= settings.max_sentence_tokens), device), 0)
    # A sentence needs a word, and a planned one may need more, unless none is left to say.
    fewest = settings.min_sentence_tokens if writer.may_end_after is None else 0
    starting = _sent(np.flatnonzero(written < max(fewest, 1)), device)
    stops[starting] *= rows[starting].amax(1, keepdim=True) == 0
    to_go_on, to_end = stops.view(*written.shape, 2).unbind(2)
    if writer.may_end_after is None:
        probabilities[..., EOS], probabilities[..., END] = to_go_on, 0
    else:
        last = beams.sentence + 1 >= writer.sentences[:, None]
        said = beams.tokens.size(2) - 1 - beams.sentence
        probabilities[..., EOS] = to_go_on * ~last
        probabilities[..., END] = to_end * (last | (said >= writer.may_end_after))
