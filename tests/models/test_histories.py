import pytest

from rejoinder.errors import UserError
from rejoinder.models.histories import swapped_histories, with_history


def sample(thread, context, turns):
    history = [{"speaker": 2, "tokens": thread}] * turns
    return {"thread_id": thread, "context_id": f"{thread}{context}", "history": history}


def test_each_history_comes_from_another_thread_and_nearly_all_keep_their_length():
    rows = [sample(thread, n, n % 3) for thread in "abcdefgh" for n in range(9)]
    swapped = swapped_histories(rows)
    assert swapped == swapped_histories(rows[::-1] + rows)
    pairs = [(row, with_history(row, swapped)["history"]) for row in rows]
    assert all(bool(new) == bool(row["history"]) for row, new in pairs)
    assert all(turn["tokens"] != row["thread_id"] for row, new in pairs for turn in new)
    assert sum(len(new) != len(row["history"]) for row, new in pairs) <= 3


def test_one_thread_has_none_to_swap_with():
    with pytest.raises(UserError, match="Only one test thread"):
        swapped_histories([sample("a", 0, 1), sample("a", 1, 2), sample("b", 0, 0)])
    assert swapped_histories([sample("a", 0, 0)]) == {}
