import random

import pytest

from support.debates import comment, post, read_thread

CONFIRMATIONS = [
    "Confirmed: 1 delta awarded to /u/a.",
    "Confirmed - 1 delta awarded to /u/a",
    "Confirmed - 1 point awarded to /u/a",
]


def by_id(thread):
    return {row["id"]: row for row in thread["comments"]}


def delta_chain(reply, author="DeltaBot"):
    gave = comment("b", "a", author="op", body="!delta You changed my view.")
    return [post(), comment("a"), gave, comment("c", "b", author=author, body=reply)]


@pytest.mark.parametrize("reply", CONFIRMATIONS)
def test_the_grandparent_of_a_confirmation_wins(tmp_path, reply):
    thread, _ = read_thread(tmp_path, delta_chain(reply))
    assert [row["id"] for row in thread["comments"] if row["delta"]] == ["a"]


@pytest.mark.parametrize(
    "records",
    [
        delta_chain("This delta has been rejected. You have not said why."),
        delta_chain("/u/op (OP) has awarded 1 delta in this post."),
        delta_chain(CONFIRMATIONS[0], author="a-joker"),
        delta_chain("")[:3],
        [*delta_chain("")[:2], comment("b", "a", author="op", body="&gt; !delta\n\nNo.")],
    ],
    ids=["rejection", "summary", "not the bot", "unconfirmed", "quoted"],
)
def test_nothing_else_awards_a_delta(tmp_path, records):
    thread, _ = read_thread(tmp_path, records)
    assert not any(row["delta"] for row in thread["comments"])


def test_fields_in_other_spellings_give_the_same_thread(tmp_path):
    plain = [post(), comment("a", score=3, created_utc=1, edited=False), comment("b", "a")]
    other = [
        post("T3_P1", author="OP", created_utc="1"),
        comment("a", score="3", created_utc=1.0, edited=14.0)
        | {"parent_id": "p1", "link_id": "p1"},
        comment("b", score=1.0) | {"id": None, "name": "t1_b", "parent_id": "A"},
    ]
    assert read_thread(tmp_path, other)[0] == read_thread(tmp_path, plain)[0]


def test_a_table_exported_with_empty_cells_and_numbers_for_ids(tmp_path):
    plain = [post(), comment("a", score=None), comment("b", "a")]
    other = [
        post(parent_id="", body="", link_id=""),
        comment("a", score=float("nan"), title=""),
        comment("b") | {"parent_id": int("a", 36)},
    ]
    assert read_thread(tmp_path, other)[0] == read_thread(tmp_path, plain)[0]


def test_what_cannot_be_placed_is_counted(tmp_path):
    records = [
        post(),
        comment("a", replies=""),
        {"kind": "more", "data": {}},
        comment("bodiless", body=None),
        comment("orphan", "gone"),
        comment("under", "orphan"),
        comment("x", "y"),
        comment("y", "x"),
        comment("self", "self"),
        comment("huge", body="x" * 200_001),
        comment("elsewhere", subreddit="aww"),
    ]
    thread, tally = read_thread(tmp_path, records, subreddit="r/ChangeMyView")
    assert list(by_id(thread)) == ["a"]
    assert tally.dropped == {
        "no_body": 2,
        "parent_missing": 5,
        "oversized": 1,
        "other_subreddit": 1,
    }


def test_overlapping_dumps_give_the_fullest_copy_in_any_order(tmp_path):
    records = [post(), post(selftext="[removed]"), comment("a"), comment("a", body="[deleted]")]
    expected, _ = read_thread(tmp_path, [post(), comment("a")])
    for seed in range(6):
        random.Random(seed).shuffle(records)
        thread, tally = read_thread(tmp_path, records)
        assert (thread, tally.dropped["duplicate"]) == (expected, 2)


def test_a_deleted_author_is_never_the_posts(tmp_path):
    thread, _ = read_thread(tmp_path, [post(author="[deleted]"), comment("a", author="[deleted]")])
    assert (by_id(thread)["a"]["speaker"], by_id(thread)["a"]["kind"]) == (2, "argument")


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"body": "[removed]"}, "deleted"),
        ({"author": "AutoModerator"}, "notice"),
        ({"distinguished": "moderator"}, "notice"),
        ({"body": "Sorry someone, your comment has been removed:\n\n> Rule 1"}, "notice"),
        ({"body": "A summary.\n\n^(I am a bot, and this action was automatic.)"}, "notice"),
        ({"body": "The statue has been removed, as the rule required."}, "argument"),
        ({"body": "I know your post was removed from the other forum, but no."}, "argument"),
    ],
)
def test_kinds_of_comment(tmp_path, fields, kind):
    thread, _ = read_thread(tmp_path, [post(), comment("a", **fields)])
    assert by_id(thread)["a"]["kind"] == kind


def test_a_chain_deeper_than_the_stack(tmp_path):
    chain = [comment(f"c{n}", f"c{n - 1}" if n else "t3_p1", body="no") for n in range(3000)]
    thread, _ = read_thread(tmp_path, [post(), *reversed(chain)])
    assert list(by_id(thread)) == [row["id"] for row in chain]
