"""The relevance model's word vectors and word weights, from the training split."""

import math
from collections import Counter
from dataclasses import replace

import torch
from torch import Tensor

from rejoinder.models.relevance_model import Lexicon
from rejoinder.models.vocabulary import VocabularyTable
from rejoinder.text.content import content_stems
from rejoinder.train.tasks.relevance_pairs import Pairs


def fit_lexicon(table: VocabularyTable, pairs: Pairs, width: int) -> Lexicon:
    """The root's vectors, or else latent semantic ones of this width.

    Means of many words all lie close together, so the vectors are shifted and scaled until the
    replies' means have mean 0 and variance 1. A linear layer could undo that: it only speeds
    training.
    """
    tokens = table.vocabulary.tokens
    if table.vectors:
        words = [tokens[number] for number in table.vectors]
        vectors = torch.stack(list(table.vectors.values()))
    else:
        words, vectors = list(tokens), _latent_vectors(tokens, pairs, width)
    counts = Counter(stem for text in pairs.replies for stem in set(content_stems(text.split())))
    idf = {stem: round(_idf(counts[stem], len(pairs.replies)), 4) for stem in sorted(counts)}
    lexicon = Lexicon(words, vectors, idf)
    spread, centre = torch.std_mean(lexicon.means(pairs.replies), dim=0)
    return replace(lexicon, vectors=(vectors - centre) / spread.clamp(min=1e-6))


def _latent_vectors(words: tuple[str, ...], pairs: Pairs, width: int) -> Tensor:
    """[words, width] The leading singular vectors of the threads' TF-IDF matrix."""
    ids = {word: number for number, word in enumerate(words)}
    threads = [set(post.split()) for post in pairs.posts]
    for post, reply in zip(pairs.post_of, pairs.replies, strict=True):
        threads[post].update(reply.split())
    rows = [sorted(ids[word] for word in thread if word in ids) for thread in threads]
    counts = Counter(word for row in rows for word in row)
    idf = torch.tensor([_idf(counts[word], len(rows)) for word in range(len(words))])
    cells = torch.tensor([(thread, word) for thread, row in enumerate(rows) for word in row]).T
    values = torch.cat([idf[row] / idf[row].norm() for row in rows])
    with torch.sparse.check_sparse_tensor_invariants():  # torch warns unless this is chosen
        matrix = torch.sparse_coo_tensor(cells, values, (len(rows), len(words)))
        return idf[:, None] * torch.svd_lowrank(matrix, min(width, *matrix.shape))[2]


def _idf(count: int, documents: int) -> float:
    """Above 0 even for a word that is in every document."""
    return math.log((documents + 1) / (count + 0.5))
