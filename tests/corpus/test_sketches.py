import pytest

from rejoinder.corpus.sketches import sketch
from support.news import TEXT, words


def agreement(first, second):
    return (sketch(first) == sketch(second)).mean()


@pytest.mark.parametrize(("length", "shared"), [(300, 0), (300, 150), (300, 280), (5000, 2500)])
def test_sketches_agree_as_the_runs_of_words_do(length, shared):
    pairs = [
        (words(n, length), words(n, shared) + words(n + 99, length - shared)) for n in range(9)
    ]
    common = max(shared - 4, 0)
    jaccard = common / (2 * (length - 4) - common)
    estimates = [agreement(" ".join(first), " ".join(second)) for first, second in pairs]
    assert sum(estimates) / len(pairs) == pytest.approx(jaccard, abs=0.04)


def test_case_spacing_and_marks_change_nothing_but_order_does():
    assert agreement(TEXT, TEXT.upper().replace("\u201c", '"').replace(",", " ;\n")) == 1
    assert agreement(TEXT, " ".join(reversed(TEXT.split()))) == 0


def test_a_text_shorter_than_a_run_has_a_sketch():
    assert agreement("", "two words") == 0
