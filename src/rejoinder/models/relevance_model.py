"""The topic relevance model of Hua and Wang's supplement, section 2.2, and its folder."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, chain

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rejoinder.config.settings import RelevanceSettings
from rejoinder.errors import UserError
from rejoinder.models.weights import load_weights, save_weights
from rejoinder.store.damage import check_whole, remedy
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath
from rejoinder.store.tables import chunked
from rejoinder.text.content import content_stems

TEXTS_AT_ONCE = 1024
# Adam moves a weight by about its learning rate each step, and a cosine's weight must grow large.
OVERLAP_SCALE = 100


@dataclass(frozen=True)
class Lexicon:
    """How the model reads a tokenised text. Training changes none of it."""

    words: Sequence[str]
    vectors: Tensor  # [words, D]
    idf: Mapping[str, float]  # by stem

    def means(self, texts: Sequence[str]) -> Tensor:
        """[N, D] The mean vector of each text's known words, or zeros if it has none."""
        ids = {word: number for number, word in enumerate(self.words)}
        means = []
        for chunk in chunked(texts, TEXTS_AT_ONCE):
            bags = [[ids[word] for word in text.split() if word in ids] for text in chunk]
            starts = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
            flat = torch.tensor(list(chain(*bags)), dtype=torch.long)
            means.append(F.embedding_bag(flat, self.vectors, starts, mode="mean"))
        return torch.cat(means)

    def tf_idf(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's content stems, as a unit vector. An unseen stem counts as the rarest."""
        rarest = max(self.idf.values(), default=1.0)
        vectors = []
        for text in texts:
            counts = Counter(content_stems(text.split()))
            weights = {s: (1 + math.log(n)) * self.idf.get(s, rarest) for s, n in counts.items()}
            length = math.hypot(*weights.values())
            vectors.append({stem: weight / length for stem, weight in weights.items()})
        return vectors


@dataclass(frozen=True)
class Questions:
    """N posts, each with K replies to judge. A text that recurs is held once."""

    posts: Tensor  # [P, D] mean vectors
    replies: Tensor  # [R, D]
    post_of: Tensor  # [N] rows of `posts`
    candidates: Tensor  # [N, K] rows of `replies`
    overlap: Tensor  # [N, K] the TF-IDF cosine of post and reply

    def __len__(self) -> int:
        return len(self.post_of)

    def batch(self, rows: Tensor) -> dict[str, Tensor]:
        """The model's inputs for these questions."""
        return {
            "post": self.posts[self.post_of[rows]],
            "replies": self.replies[self.candidates[rows]],
            "overlap": self.overlap[rows],
        }


def questions(
    lexicon: Lexicon,
    posts: Sequence[str],
    replies: Sequence[str],
    post_of: Sequence[int],
    candidates: Sequence[Sequence[int]],
) -> Questions:
    def cosine(a: Mapping[str, float], b: Mapping[str, float]) -> float:
        return math.fsum(a[stem] * b[stem] for stem in a.keys() & b.keys())

    asked, answered = lexicon.tf_idf(posts), lexicon.tf_idf(replies)
    overlap = [
        [cosine(asked[post], answered[reply]) for reply in row]
        for post, row in zip(post_of, candidates, strict=True)
    ]
    means = lexicon.means(posts), lexicon.means(replies)
    return Questions(*means, *map(torch.tensor, (post_of, candidates, overlap)))


class Relevance(nn.Module):
    """P(relevant) = sigmoid(f(post) . g(reply) / sqrt(projection) + w overlap + b).

    f and g are each two linear layers over a text's mean vector. The extended form has a tanh
    between the layers; the supplement's has none, and no w.
    """

    def __init__(self, lexicon: Lexicon, settings: RelevanceSettings) -> None:
        super().__init__()
        self.lexicon, self.settings = lexicon, settings
        self.extended = settings.form == "extended"
        self.post, self.reply = self._projection(), self._projection()
        self.overlap = nn.Parameter(torch.zeros(()), requires_grad=self.extended)
        self.bias = nn.Parameter(torch.tensor(-math.log(settings.per_pair)))

    def _projection(self) -> nn.Module:
        width = self.settings.projection
        return nn.Sequential(
            nn.Dropout(self.settings.dropout),
            nn.Linear(self.lexicon.vectors.shape[1], width),
            nn.Tanh() if self.extended else nn.Identity(),
            nn.Linear(width, width),
        )

    def forward(self, post: Tensor, replies: Tensor, overlap: Tensor) -> Tensor:
        """[B, K] Logits, from mean vectors [B, D] and [B, K, D] and their overlap [B, K]."""
        post, replies = self.post(post), self.reply(replies)
        logits: Tensor = (post[:, None] * replies).sum(-1) / math.sqrt(self.settings.projection)
        if self.extended:
            logits = logits + OVERLAP_SCALE * self.overlap * overlap
        return logits + self.bias

    @torch.no_grad()
    def logits(self, asked: Questions) -> Tensor:
        """[N, K] Of all the questions, without dropout."""
        self.eval()
        batches = map(asked.batch, torch.arange(len(asked)).split(TEXTS_AT_ONCE))
        moved = ({name: t.to(self.bias.device) for name, t in batch.items()} for batch in batches)
        return torch.cat([self(**batch) for batch in moved]).cpu()


def save_relevance(folder: AnyPath, model: Relevance) -> None:
    lexicon = model.lexicon
    save_weights(folder / "weights.safetensors", model.state_dict() | {"vectors": lexicon.vectors})
    write_document(folder / "vocabulary.json", {"tokens": lexicon.words, "idf": lexicon.idf})
    write_document(folder / "model.json", {"kind": "relevance", "settings": asdict(model.settings)})


def load_relevance(folder: AnyPath) -> Relevance:
    check_whole(folder)
    try:
        settings = RelevanceSettings(**read_document(folder / "model.json")["settings"])
        vocabulary = read_document(folder / "vocabulary.json")
        weights = load_weights(folder / "weights.safetensors")
        lexicon = Lexicon(vocabulary["tokens"], weights.pop("vectors"), vocabulary["idf"])
        model = Relevance(lexicon, settings)
        model.load_state_dict(weights)
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        fault = f"The model in {folder} is incomplete or damaged: {error}."
        raise UserError(f"{fault} {remedy(folder)}".strip()) from error
    return model
