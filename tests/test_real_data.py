"""The public corpora of docs/results.md. These tests skip where they are absent."""

import re
from collections import defaultdict
from dataclasses import replace

import pytest

from rejoinder.bench import noun_phrases, style_rules, target_filter
from rejoinder.config.load import load_settings
from rejoinder.sources.lexicons import load_toxic_list
from support.commands import rejoinder, show


@pytest.fixture(scope="module")
def cmv(real_data, spark, tmp_path_factory):
    root = tmp_path_factory.mktemp("cmv")
    done = rejoinder("prepare", "samples", "--debates", real_data / "debates/cmv", "--root", root)
    assert done.status == 0, done.err
    return root


def test_204_comments_won_a_delta(cmv):
    comments = [comment for thread in show("threads", cmv) for comment in thread["comments"]]
    winners = [comment for comment in comments if comment["delta"]]
    assert (len(comments), len(winners)) == (7412, 204)
    assert sum(comment["kind"] == "deleted" for comment in winners) == 5


def test_no_sample_holds_an_entity_a_footer_or_a_bots_text(cmv):
    residue = re.compile(
        r"&(\w+|#\w+);|footnote from|users of CMV!|Happy CMVing|delta awarded to"
        r"|(comment|submission) has been removed",
        re.IGNORECASE,
    )
    samples = show("samples", cmv)
    texts = {text for s in samples for text in (s["title"], s["post"], s["target"])}
    texts |= {turn["text"] for sample in samples for turn in sample["history"]}
    assert len(samples) > 4000
    assert [text for text in texts if residue.search(text)] == []


def test_no_thread_is_in_two_splits(cmv):
    splits = defaultdict(set)
    for sample in show("samples", cmv):
        splits[sample["thread_id"]].add(sample["split"])
    assert set(map(frozenset, splits.values())) == {
        frozenset([split]) for split in ("train", "validation", "test")
    }


def test_the_thesis_toxic_list_spares_most_posts(cmv, real_data):
    path = real_data / "labels/google_wdyl_badwords.txt"
    toxic = load_toxic_list(replace(load_settings("thesis").samples, toxic_list=str(path)))
    matches = [toxic.find(thread["post"]) for thread in show("threads", cmv)]
    assert "god" not in matches
    assert 0 < sum(map(bool, matches)) < len(matches) / 3


def test_noun_phrases(real_data):
    assert noun_phrases.measure(real_data / "tagging/conll2000-test.txt.zst")["f1"] >= 0.80


def test_the_style_rules_are_more_precise_than_chance(real_data):
    for scores in style_rules.measure(real_data / "labels/cmv_modes.jsonl.zst").values():
        assert scores["precision"] > scores["share_of_spans"]


def test_the_learned_styles_find_more_claims_than_the_rules(real_data):
    path = real_data / "labels/cmv_modes.jsonl.zst"
    rules = style_rules.measure(path)["claim"]
    for scores in (style_rules.measure(path, "learned"), style_rules.cross_validate(path, 2)):
        assert scores["claim"]["recall"] > rules["recall"]
        assert scores["claim"]["precision"] > scores["claim"]["share_of_spans"]


def test_the_filter_of_targets_is_more_precise_than_chance(real_data):
    scores = target_filter.measure(real_data / "labels/stance/reddit_agreement.jsonl.zst")
    assert scores["precision"] > scores["share_against"]


def test_some_histories_end_with_a_quoted_line(cmv):
    quoting = [s for s in show("samples", cmv) if len(s["history"]) > s["depth"]]
    assert quoting
    for sample in quoting:
        *turns, line = (turn["text"] for turn in sample["history"])
        assert (
            line[:40] in "\n".join([sample["title"], sample["post"], *turns]) or "\n" in line[:40]
        )
