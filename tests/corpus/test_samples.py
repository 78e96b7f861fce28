from collections import Counter
from dataclasses import replace

import pytest

from rejoinder.config.load import load_settings
from rejoinder.corpus.samples import FILTERS, split_of, thread_samples
from rejoinder.sources.lexicons import load_toxic_list
from rejoinder.store.tally import Tally
from rejoinder.text.wordlist import WordList
from support.debates import comment, post, read_thread, words

DEFAULT = load_settings().samples
CASES = {
    "quoted": [post(), comment("a", body="> " + words(30))],
    "deleted": [post(), comment("a", body="[deleted]")],
    "notice": [post(), comment("a", author="DeltaBot")],
    "not_upvoted": [post(), comment("a", score=0)],
    "off_topic": [post(title="off"), comment("a")],
    "title_word": [post(title="Downvotes are bad"), comment("a")],
    "short_post": [post(selftext=words(100)), comment("a")],
    "toxic_post": [post(selftext=words(101) + " Darn!"), comment("a")],
    "by_author": [post(), comment("a", author="op")],
    "deleted_history": [post(), comment("b", body="[removed]"), comment("a", "b")],
    "notice_history": [post(), comment("b", author="DeltaBot"), comment("a", "b")],
    "short_history": [post(), comment("b", body=words(20)), comment("a", "b")],
    "short_target": [post(), comment("a", body=words(20))],
    "toxic_target": [post(), comment("a", body=words(21) + " darn")],
    "insulting_target": [post(), comment("a", body=words(21) + " morons")],
    "unopposed_target": [post(), comment("a")],
}


def samples(folder, records, settings=DEFAULT):
    thread, _ = read_thread(folder, records)
    thread["in_domain"], tally = thread["title"] != "off", Tally()
    return list(thread_samples(thread, tally, settings, WordList(["darn"]))), tally


@pytest.mark.parametrize("name", FILTERS)
def test_each_filter_drops_and_counts(tmp_path, name):
    kept, tally = samples(tmp_path, CASES[name], replace(DEFAULT, unopposed_targets="drop"))
    assert kept == []
    assert tally.dropped[name] == 1
    assert tally.dropped.total() == len(CASES[name]) - 1


def test_each_paragraph_is_a_target_with_the_chain_above_it(tmp_path):
    reply = f"> {words(25, 'b')}\n\n{words(21, 'first')}\n\n{words(21, 'second')}"
    chain = [comment("a"), comment("b", "a", author="op"), comment("c", "b", body=reply)]
    kept, _ = samples(tmp_path, [post(), *chain], replace(DEFAULT, quoted_line="drop"))
    history = [{"speaker": 2, "text": words(21, "a")}, {"speaker": 1, "text": words(21, "b")}]
    assert [(row["sample_id"], row["history"], row["target"]) for row in kept] == [
        ("p1/a/0", [], words(21, "a")),
        ("p1/c/0", history, words(21, "first")),
        ("p1/c/1", history, words(21, "second")),
    ]


def test_a_line_quoted_from_the_debate_ends_the_history_of_the_paragraphs_that_answer_it(tmp_path):
    line, own = "Rents fell in Vienna.", [words(21, name) for name in "wxyz"]
    reply = f"{own[0]}\n\n> {line}\n\n{own[1]}\n\n{own[2]}\n\n> From a book.\n\n{own[3]}"
    parent = comment("a", author="op", body=f"{line} {words(21)}")
    records = [post(), parent, comment("b", "a", body=reply)]
    kept, _ = samples(tmp_path, records)
    quoted = [{"speaker": 1, "text": line}]
    assert [row["history"][1:] for row in kept] == [[], quoted, quoted, []]
    assert {row["depth"] for row in kept} == {1}
    before, first, second, after = (row["context_id"] for row in kept)
    assert before == after != first == second


def test_a_delta_or_a_missing_score_makes_a_comment_eligible(tmp_path):
    confirmed = comment("c", "b", author="DeltaBot", body="Confirmed: 1 delta awarded")
    records = [comment("a", score=-4), comment("b", "a", author="op"), confirmed]
    kept, tally = samples(tmp_path, [post(), *records, comment("d", score=None)])
    assert [row["comment_id"] for row in kept] == ["a", "d"]
    assert tally.counted["comments_without_score"] == 1


@pytest.mark.parametrize("name", ["by_author", "toxic_target", "insulting_target"])
def test_the_thesis_keeps_what_the_default_drops(tmp_path, name):
    assert len(samples(tmp_path, CASES[name], load_settings("thesis").samples)[0]) == 1


def test_threads_split_80_10_10():
    shares = Counter(split_of(f"t{number}", DEFAULT) for number in range(20_000))
    assert shares == pytest.approx({"train": 16_000, "validation": 2000, "test": 2000}, abs=150)


def test_a_toxic_list_with_god_and_regex_marks_spares_ordinary_text(tmp_path):
    path = tmp_path / "list.txt"
    path.write_bytes(b"\xef\xbb\xbfGod\r\n\r\nDarn\r\nd.a*r(n\r\n")
    toxic = load_toxic_list(replace(DEFAULT, toxic_list=str(path)))
    assert toxic.find("God knows, darning is dear.") is None
    assert toxic.find("darn it") == "darn"
