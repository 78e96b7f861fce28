import pytest
import torch

from rejoinder.config.load import load_settings
from rejoinder.evaluate.likelihood import selection_counts, selection_scores
from rejoinder.models.batch import collate
from rejoinder.models.encoding import Example, Sentence
from rejoinder.text.tokens import END, EOS, START


def test_selection_scores_by_hand():
    """Three phrases, in slots 2 to 4. One sentence uses the last, and one the last two."""
    sentences = [Sentence([EOS], 0, [4]), Sentence([EOS], 0, [3, 4])]
    batch = collate([Example([9], [0], [], [[START], [END], [9], [9], [9]], sentences)])
    logits = torch.tensor([[[9, 9, -2, -1, 1], [9, 9, 2, -1, 1], [9, 9, 9, 9, 9]]]).float()
    counts = selection_counts(batch, logits, load_settings("thesis").search)
    assert selection_scores(counts) == pytest.approx(
        {
            "selection_f1": 100 * 2 / 3,  # 2 right, of 3 picked and 3 used
            "first_phrases_f1": 100 * 2 * 3 / (6 + 3),  # at best, by taking all three
            "selection_map": 100 * (1 + (1 / 2 + 2 / 3) / 2) / 2,
            "first_phrases_map": 100 * (1 / 3 + (1 / 2 + 2 / 3) / 2) / 2,
        }
    )
