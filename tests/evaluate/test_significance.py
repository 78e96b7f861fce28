from itertools import product

import numpy as np
import pytest
from scipy import stats

from rejoinder.evaluate.scores.bleu import bleu, bleu_statistics
from rejoinder.evaluate.significance import by_thread, intervals, mean_statistics, p_values


def test_the_p_value_nears_that_of_every_possible_swap():
    references = [["a b c d"]] * 5
    ours = bleu_statistics(["a b c d", "a b c x", "a b c d", "a x c x", "a b x x"], references)
    theirs = bleu_statistics(["a b x x", "a x x x", "a b c x", "a b c x", "x b x x"], references)

    def gap(swaps):
        mask = np.array(swaps)[:, None]
        one, other = np.where(mask, theirs, ours), np.where(mask, ours, theirs)
        return abs(bleu(one.sum(0)) - bleu(other.sum(0)))

    exact = np.mean([gap(swaps) >= gap([0] * 5) for swaps in product([0, 1], repeat=5)])
    assert p_values({"b": ours}, {"b": theirs}, 4000)["b"] == pytest.approx(exact, abs=0.02)
    assert p_values({"b": ours}, {"b": ours}, 100) == {"b": 1}


def test_the_p_value_of_a_mean_nears_scipys_exact_one():
    ours, theirs = np.random.default_rng(0).normal([[0.6], [0]], size=(2, 10))
    exact = stats.permutation_test(
        (ours, theirs), lambda a, b: a.mean() - b.mean(), permutation_type="samples"
    )
    found = p_values({"m": mean_statistics(ours)}, {"m": mean_statistics(theirs)}, 20_000)
    assert found["m"] == pytest.approx(exact.pvalue, abs=0.01)


def system(random, threads):
    """Its luck is by thread, so that a thread's samples are far from independent."""
    skill = random.uniform(0.2, 0.8, threads.max() + 1)[threads]
    words, pairs = random.binomial(20, skill), random.binomial(19, skill / 2)
    sizes = np.ones_like(words)
    counts = np.stack([20 * sizes, 22 * sizes, words, pairs, 20 * sizes, 19 * sizes], 1)
    return {"bleu": counts, "mean": mean_statistics(words)}


@pytest.mark.parametrize("score", ["bleu", "mean"])
def test_p_values_are_uniform_for_equal_systems_only_if_whole_threads_swap(score):
    random, threads = np.random.default_rng(0), np.repeat(np.arange(30), 6)

    def uniformity(units):
        pairs = ([by_thread(system(random, threads), units) for _ in "ab"] for _ in range(300))
        found = [p_values(*pair, 200, seed)[score] for seed, pair in enumerate(pairs)]
        return stats.kstest(found, "uniform").pvalue

    assert uniformity(threads) > 0.05
    assert uniformity(np.arange(len(threads))) < 1e-6


def test_an_interval_is_scipys_over_threads_however_often_each_repeats_itself():
    values = np.random.default_rng(0).exponential(size=60)
    expected = stats.bootstrap((values,), np.mean, method="percentile", rng=0).confidence_interval
    samples = {"m": mean_statistics(np.repeat(values, 9))}
    found = intervals(by_thread(samples, np.repeat(np.arange(60), 9)))
    assert found["m"] == pytest.approx(list(expected), abs=0.02)


def test_samples_without_a_score_are_left_out():
    scores = {"two": [4, np.nan, 6], "one": [np.nan, 1, np.nan], "none": [np.nan] * 3}
    threads = by_thread({name: mean_statistics(v) for name, v in scores.items()}, ["a", "b", "c"])
    assert list(threads) == ["two", "one"]
    assert intervals(threads) == {"two": [4, 6]}
