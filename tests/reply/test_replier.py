import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rejoinder.corpus.opinions import MAX_CHARACTERS, MAX_TURNS
from rejoinder.models.encoding import Encoding
from rejoinder.reply import Replier, Turn, UserError, index
from rejoinder.reply.arguments import checked_edits
from rejoinder.text.tokens import holds, tokenized
from support.commands import show
from support.replies import DOCUMENTS, OPINION, assert_served_as_scored, typed_debates

SYSTEMS = ["retrieval", "single", "multi-speaker"]


def planned(reply):
    return [phrase for sentence in reply.sentences for phrase in sentence.phrases]


@pytest.fixture(scope="module")
def debates(demo_root):
    return typed_debates(demo_root)


@pytest.fixture(scope="module")
def passages(demo_root):
    return {row["passage_id"]: row for row in show("phrases", demo_root)}


@pytest.mark.parametrize("system", ["single", "multi-speaker"])
def test_a_planner_reads_and_writes_what_it_does_from_sparks_tables(
    demo_root, replier, debates, system, monkeypatch
):
    examples = {row["sample_id"]: row for row in show("examples", demo_root)}
    outputs = {row["sample_id"]: row for row in show(f"outputs/{system}", demo_root)}
    read, encode = [], Encoding.__call__
    monkeypatch.setattr(Encoding, "__call__", lambda e, rows: read.extend(rows) or encode(e, rows))
    for name, debate in debates.items():
        reply = replier.reply(*debate, system=system)
        for column in ("post", "history", "passages", "bank"):
            assert read[-1][column] == examples[name][column]
        assert reply.text == outputs[name]["text"]
        assert planned(reply) == [p for s in outputs[name]["sentences"] for p in s["phrases"]]


@pytest.mark.parametrize("system", [*SYSTEMS, "multi", "generic", "fixed-speaker"])
def test_the_reply_that_is_served_is_the_one_that_is_scored(demo_root, system):
    assert_served_as_scored(demo_root, system)


def test_systems_are_listed_best_first(replier):
    planners = ("multi-speaker", "multi", "single")
    assert replier.systems == ("writer", "rebuttal", "retrieval", *planners)


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_planned_phrase_is_in_the_passage_that_it_cites(replier, passages, system):
    reply = replier.reply(OPINION, system=system)
    assert (
        {p for passage in reply.evidence for p in passage.phrases} == set(planned(reply)) != set()
    )
    for cited in reply.evidence:
        stored = passages[cited.passage_id]
        assert (cited.url, cited.text) == (stored["url"], stored["text"])
        assert all(holds(tokenized(cited.text), phrase) for phrase in cited.phrases)


@pytest.mark.parametrize("system", SYSTEMS)
def test_pins_are_planned_and_cited_from_the_bank_or_the_index(replier, system):
    free = replier.reply(OPINION, system=system)
    offered = next(phrase for phrase in free.bank if phrase not in planned(free))
    assert "carbon tax" not in free.bank
    reply = replier.reply(OPINION, system=system, pin=[offered, "Carbon  Tax"])
    for phrase in (offered, "carbon tax"):
        assert phrase in planned(reply)
        assert any(phrase in p.phrases and holds(tokenized(p.text), phrase) for p in reply.evidence)


def test_a_pin_without_a_source_is_said_to_have_none(replier):
    reply = replier.reply(OPINION, system="multi", pin="purple zebras")
    assert "purple zebras" in planned(reply)
    assert not any("purple zebras" in passage.phrases for passage in reply.evidence)
    assert "'purple zebras', so it has no source" in " ".join(reply.notes)
    with pytest.raises(UserError, match="No passage was found to quote 'purple zebras'"):
        replier.reply(OPINION, system="retrieval", pin=["purple zebras"])


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_banned_phrase_is_in_neither_plan_nor_text(replier, system):
    reply, banned = replier.reply(OPINION, system=system), []
    for length in (3, 2, 1):
        banned += [" ".join(tokenized(reply.text).split()[:length]), *planned(reply)[:1]]
        reply = replier.reply(OPINION, system=system, ban=[phrase.upper() for phrase in banned])
        assert reply.text
        for text in (tokenized(reply.text), *planned(reply), *reply.bank):
            assert not any(holds(text, phrase) for phrase in banned)


def test_a_ban_sees_through_hyphens_accents_and_endings():
    edits = checked_edits([], ["Minimum wage", "well-off", "cafe\N{COMBINING ACUTE ACCENT}"], {})
    for tokens in ("a minimum-wage job", "minimum wages", "the well off", "a caf\xe9"):
        assert not edits.allows(tokens)
    assert edits.allows("minimum wagers -- well , off")


def test_pins_and_bans_find_a_words_other_forms(replier):
    def text(**edits):
        return replier.reply("Rent control cuts evictions", system="retrieval", **edits).text

    assert "Evictions" in text()
    assert "eviction" not in text(ban=["eviction"]).lower()
    assert "carbon tax" in text(pin=["carbon-taxes"])


def test_a_read_only_root_is_left_alone(own_root, tmp_path, monkeypatch):
    root = shutil.copytree(own_root, tmp_path / "root", ignore=shutil.ignore_patterns("*.arrow"))
    with monkeypatch.context() as patched:  # since no mode stops the superuser
        patched.setattr(os, "access", lambda path, _: root not in Path(path).parents)
        replier = Replier(root)
    assert "trams" in replier.reply("Free trams!", system="retrieval").text
    assert not list(root.rglob("*.arrow"))


def test_styles_pick_a_planner_and_can_lengthen_its_plan(replier):
    free = replier.reply(OPINION, system="multi-speaker")
    last = len(free.sentences) + 2
    reply = replier.reply(OPINION, styles={1: "Premise", last: "claim"})
    assert (reply.system, len(reply.sentences)) == ("multi-speaker", last)
    assert [reply.sentences[0].style, reply.sentences[-1].style] == ["premise", "claim"]
    assert planned(reply) == planned(free)


def test_quotes_follow_the_debate_and_are_not_repeated(replier):
    history, said, system = [], set(), "retrieval"
    for answer in ("Wages are too low.", "Wages are too low.", "A carbon tax would cut emissions."):
        reply = replier.reply(OPINION, history, system=system)
        sentences = {sentence.text for sentence in reply.sentences}
        assert said.isdisjoint(sentences)
        said |= sentences
        history += [Turn("other", reply.text), Turn("author", answer)]
    assert "carbon" in replier.reply(OPINION, history, system=system).text.lower()


def test_a_folder_of_documents_is_enough(own_root):
    replier = Replier(own_root)
    (cited,) = replier.reply("Free trams!", system="retrieval").evidence
    assert DOCUMENTS[cited.url] == cited.text
    assert "trams" in cited.url
    with pytest.raises(UserError, match="rejoinder train multi"):
        replier.reply("Free trams!", system="multi")
    with pytest.raises(UserError, match="already in the debate"):
        replier.reply("Free trams!", [cited.text, *["Well?", "So."] * 20], system="retrieval")


def test_threads_can_share_a_replier(replier):
    asked = [(opinion, system) for opinion in (OPINION, "Ban guns") for system in SYSTEMS]

    def answer(pair):
        return replier.reply(pair[0], system=pair[1])

    with ThreadPoolExecutor(len(asked)) as pool:
        assert list(pool.map(answer, asked)) == list(map(answer, asked))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"opinion": " \r\n\t"}, "The opinion is empty"),
        ({"opinion": "Xyzzy plugh \ud83d", "system": "retrieval"}, "No evidence was found"),
        ({"opinion": "It is what it is", "system": "multi"}, "No evidence was found"),
        ({"opinion": "a" * (MAX_CHARACTERS + 1)}, "past the limit of 50,000"),
        ({"history": [Turn("other", "No.")] * (MAX_TURNS + 1)}, "1,001 turns"),
        ({"history": ["No.", " "]}, "Turn 2 is empty"),
        ({"history": [Turn("me", "No.")]}, "Turn 1's speaker"),
        ({"system": "mult"}, "Did you mean 'multi'"),
        ({"system": "oracle-plan"}, "only for comparisons"),
        ({"pin": ["the wage"], "ban": ["Wage"]}, "holds a banned phrase"),
        ({"ban": [" "]}, "A banned phrase is empty"),
        ({"ban": ["a"] * 101}, "At most 100"),
        ({"styles": {0: "claim"}}, "numbered from 1"),
        ({"styles": {11: "claim"}}, "at most 10 sentences"),
        ({"styles": {1: "clam"}}, "Did you mean 'claim'"),
        ({"styles": {1: "claim"}, "system": "retrieval"}, "cannot set a style"),
    ],
)
def test_mistakes_are_explained(replier, arguments, message):
    with pytest.raises(UserError, match=re.escape(message)):
        replier.reply(**{"opinion": OPINION} | arguments)


def test_a_new_index_is_picked_up(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "trams.txt").write_text("Free trams drew very few drivers.")
    index(notes, tmp_path / "root")
    replier = Replier(tmp_path / "root")
    with pytest.raises(UserError, match="No evidence"):
        replier.reply("Beehives are good", system="retrieval")
    (notes / "bees.txt").write_text("Beehives crowd out wild pollinators.")
    index(notes, tmp_path / "root")
    assert replier.reply("Beehives are good", system="retrieval").evidence[0].url == "bees.txt"
