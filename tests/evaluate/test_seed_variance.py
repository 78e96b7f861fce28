"""Simulated systems, whose score for a thread has parts from the seed, the thread and both."""

import numpy as np
import pytest
from scipy import stats

from rejoinder.evaluate.seed_variance import interval_over_seeds, p_over_seeds
from rejoinder.evaluate.significance import p_values

THREADS, DRAWS = 60, 1000


def system(random, shared, seeds, luck, fit=0.0):
    """`fit` is how much some threads suit it better than others, under every seed."""
    values = shared + random.normal(0, luck, (seeds, 1)) + random.normal(0, fit, THREADS)
    values = values + random.normal(0, 3, (seeds, THREADS))
    return np.stack([values, np.ones_like(values)], -1)


def pairs(seeds, luck, fit):
    random = np.random.default_rng(0)
    for _ in range(DRAWS):
        shared = random.normal(50, 10, THREADS)
        yield [system(random, shared, count, luck, fit) for count in seeds]


@pytest.mark.parametrize(
    ("seeds", "luck", "fit"),
    [((3, 3), 2, 0), ((3, 3), 0, 0), ((3, 3), 0.3, 3), ((5, 3), 1, 1), ((3, 1), 2, 0)],
)
def test_equal_systems_under_different_seeds_give_uniform_p_values(seeds, luck, fit):
    found = np.array([p_over_seeds(*pair, 1 in seeds) for pair in pairs(seeds, luck, fit)])
    assert stats.kstest(found, "uniform").statistic < 0.07
    assert 0.02 < (found < 0.05).mean() < 0.08


def test_shuffling_threads_alone_would_take_a_seeds_luck_for_a_difference():
    drawn = (pair for pair, _ in zip(pairs((1, 1), 2, 0), range(50), strict=False))
    found = [p_values({"s": ours[0]}, {"s": theirs[0]}, 200)["s"] for ours, theirs in drawn]
    assert np.mean(np.array(found) < 0.05) > 0.5


def test_without_noise_of_threads_it_is_welchs_test_and_students_interval():
    ours, theirs = [11.0, 12.0, 14.0], [7.0, 9.0, 9.5, 8.0]
    sums = [np.array([[[value, 1]] * THREADS for value in side]) for side in (ours, theirs)]
    welch = stats.ttest_ind(ours, theirs, equal_var=False)
    assert p_over_seeds(*sums) == pytest.approx(welch.pvalue)
    interval = stats.ttest_1samp(ours, 0).confidence_interval()
    assert interval_over_seeds(sums[0]) == pytest.approx(list(interval))
    assert p_over_seeds(sums[0], sums[0]) == 1


def test_an_interval_holds_the_true_mean_as_often_as_it_says():
    ends = np.array([interval_over_seeds(ours) for ours, _ in pairs((3, 1), 1, 0)])
    assert 0.92 < ((ends[:, 0] < 50) & (ends[:, 1] > 50)).mean() < 0.98
