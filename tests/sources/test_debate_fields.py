"""Debates whose fields are named, numbered or spelled otherwise than the plain format's."""

import pytest

from rejoinder.config.inputs import Inputs
from rejoinder.config.load import load_settings
from rejoinder.corpus.opinions import clean_debate, turns_of
from rejoinder.corpus.points import MAX_WORDS, points_of
from rejoinder.errors import UserError
from rejoinder.evaluate.files import score_files
from rejoinder.sources.forums import score_field
from rejoinder.spark_jobs import threads as threads_stage
from rejoinder.spark_jobs.pipeline import Pipeline
from rejoinder.store.root import Root
from rejoinder.text.clean import paragraphs
from support.debates import comment, post, read_thread, words, write_lines
from support.formats import read_threads

TREE = {"2": "1", "3": "2"}


def parents(thread):
    return {comment["id"]: comment["parent_id"] for comment in thread["comments"]}


def read_table(folder, text, *assignments):
    (folder / "forum.csv").write_text(text)
    columns = load_settings(assignments=assignments).threads.column_names
    threads, tally = read_threads(folder, columns=columns)
    return threads["7"], tally


@pytest.mark.parametrize("none", [None, "", "NULL", float("nan"), 0])
@pytest.mark.parametrize("blank", [{}, {"title": "", "selftext": ""}])
def test_a_reddit_comment_with_no_parent_answers_the_post(tmp_path, none, blank):
    records = [post(), comment("a", **blank) | {"parent_id": none}, comment("b", "a")]
    thread, tally = read_thread(tmp_path, records)
    assert (parents(thread), +tally.dropped) == ({"a": "p1", "b": "a"}, {})


@pytest.mark.parametrize("spelled", [int, float, str, "{}.0".format])
def test_a_reddit_parent_as_a_number(tmp_path, spelled):
    reply = comment("j0abcdf") | {"parent_id": spelled(int("j0abcde", 36))}
    thread, _ = read_thread(tmp_path, [post(), comment("j0abcde"), reply])
    assert parents(thread)["j0abcdf"] == "j0abcde"


def test_reddit_comments_without_the_field_are_not_flattened(tmp_path):
    flat = {key: value for key, value in comment("a").items() if key != "parent_id"}
    with pytest.raises(UserError, match="a comment with no `parent_id` field"):
        read_thread(tmp_path, [post(), flat])


@pytest.mark.parametrize(("root", "top"), [(1, 1), (0, 1), (0, 0), (-1, 1), ("0.0", 1), (7, 7)])
def test_a_parent_that_stands_for_none(tmp_path, root, top):
    rows = f"7,1,{root},Trams,Good.\n7,2,{top},,Dear.\n7,3,2,,Not so.\n"
    thread, tally = read_table(tmp_path, f"thread_id,id,parent_id,title,text\n{rows}")
    assert (thread["post"], parents(thread), +tally.dropped) == ("Good.", TREE, {})


def test_a_row_numbered_0_is_a_parent_like_any_other(tmp_path):
    rows = "7,0,0,Good.\n7,1,0,Dear.\n7,2,1,Not so.\n"
    thread, _ = read_table(tmp_path, f"thread_id,id,parent_id,text\n{rows}")
    assert (thread["post"], parents(thread)) == ("Good.", {"1": "0", "2": "1"})


def test_a_reddit_post_that_answers_itself(tmp_path):
    thread, _ = read_thread(tmp_path, [post(parent_id="t3_p1", link_id="t3_p1"), comment("a")])
    assert (thread["post"], parents(thread)) == (words(101), {"a": "p1"})


SCORES = {
    1500: [
        "1,500",
        "1.500",
        "1 500",
        "1\u202f500",
        "1'500",
        "1,500.00",
        "1.500,00",
        "1.5k",
        "+1500",
    ],
    1000: ["1.000", "1K"],
    150_000: ["1,50,000"],
    -1_200_300: ["-1,200,300", "\N{MINUS SIGN}1.200.300"],
    12: ["12.0", "12,00", 12.0, 12],
    0: ["0.000"],
}


@pytest.mark.parametrize("score", SCORES)
def test_a_score_as_a_spreadsheet_shows_it(score):
    assert {score_field({"score": written}) for written in SCORES[score]} == {score}


@pytest.mark.parametrize("written", ["1.5", 1.125, "0.125", "1,5000", "1,500.250", "-", 10**20])
def test_a_score_that_is_not_whole_is_named(written):
    with pytest.raises(ValueError, match=r"`score` is .* not a whole number"):
        score_field({"score": written})


def test_images_leave_no_words_and_links_keep_theirs():
    markup = (
        "![gif](giphy|x1|small)\n\nNo![img](emote|t5_1|9) way![This](https://a.example) says so."
    )
    assert [part.text for part in paragraphs(markup)] == ["No way! This says so."]


def test_reddit_rows_under_an_exports_names(tmp_path):
    records = [post(), comment("a", score=-4), comment("b", "a", author="op")]
    names = {"selftext": "body", "author": "author_name", "score": "ups"}
    renamed = [{names.get(key, key): value for key, value in row.items()} for row in records]
    assert read_thread(tmp_path, renamed) == read_thread(tmp_path, records)


OWN = "Topic No;Msg;Answers;Posted By;Message;Likes\n"
OWN += "7;1;;al;Good.;\n7;2;1;bo;Dear.;5\n7;3;2;al;No.;1\n"
NEEDED = "threads.columns=thread_id=topic no, id=Msg, parent_id=answers, text=message"


def test_a_setting_gives_the_columns_names(tmp_path):
    thread, tally = read_table(tmp_path, OWN, f"{NEEDED}, author=posted by, score=likes")
    assert (thread["post"], parents(thread), tally.warnings) == ("Good.", TREE, [])
    assert [(row["speaker"], row["score"]) for row in thread["comments"]] == [(2, 5), (1, 1)]


def test_a_column_that_may_be_a_field_or_is_mistyped_is_named(tmp_path):
    _, tally = read_table(tmp_path, OWN, f"{NEEDED}, author=poster")
    assert [warning.partition("forum.csv ")[2] for warning in tally.warnings] == [
        "has no `poster`, which threads.columns names.",
        "has no `score`. If `likes` holds it, add --set 'threads.columns=score=likes'.",
    ]
    with pytest.raises(UserError, match=r"threads\.columns=text=COLUMN"):
        read_table(tmp_path, OWN)
    with pytest.raises(UserError, match=r"'message' is no field\. The fields are thread_id"):
        load_settings(assignments=["threads.columns=message=text"])


def test_columns_can_trade_names_under_a_title(tmp_path):
    table = "Forum export\n\nID,Post,Parent ID,Text\n7,1,,Good.\n7,2,1,Dear.\n7,3,2,No.\n"
    thread, _ = read_table(tmp_path, table, "threads.columns=thread_id=id,id=post")
    assert parents(thread) == TREE


def test_the_setting_counts_in_a_fingerprint_only_when_it_is_used(tmp_path):
    def recorded(*assignments):
        inputs, settings = Inputs(None, None, None, None), load_settings(assignments=assignments)
        pipeline = Pipeline(Root(tmp_path), inputs, settings)
        return set(pipeline._recipe(threads_stage.STAGE, [], [], []).settings)

    assert recorded("samples.quoted_line=drop") == {"threads.subreddit", "threads.bots"}
    assert recorded() == {"threads.subreddit", "threads.bots", "threads.quote_places"}
    assert recorded(NEEDED) - recorded() == {"threads.columns"}


@pytest.mark.parametrize("key", ["author", "Role", " speaker ", "said by"])
def test_a_turns_speaker_under_another_key(key):
    turns = turns_of([{key: "author", "text": "A", "id": 2}, {key: "author", "text": "B"}])
    assert [turn.speaker for turn in turns] == ["author", "author"]


def test_a_speaker_that_is_no_side_is_refused_by_its_key():
    with pytest.raises(UserError, match="Turn 1's `user_name` is taken for its `speaker`"):
        turns_of([{"user_name": "al", "text": "A"}])
    assert turns_of([{"id": 1, "text": "author"}])[0].speaker == "other"


def test_an_opinion_with_no_sentence_end_gives_the_models_a_short_claim():
    endless = " ".join(f"tram{number}" for number in range(900))
    points = points_of(clean_debate(endless, turns_of(["No.", endless]), 4))
    assert {len(point.split()) for point in (points.claim, points.latest)} == {MAX_WORDS}


def test_loose_accents_score_as_joined_ones(tmp_path):
    joined = write_lines(tmp_path / "a.jsonl", [{"id": 1, "text": "Our cr\u00e8che is full."}])
    loose = write_lines(tmp_path / "b.jsonl", [{"id": 1, "text": "Our cre\u0300che is full."}])
    assert score_files(loose, joined) == score_files(joined, joined)
