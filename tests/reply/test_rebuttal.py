import json

import pytest

from rejoinder.reply import DeclinedError, Replier, UserError
from support.commands import rejoinder
from support.debates import write_lines
from support.replies import AGAINST_LANES, FOR_LANES, LANES

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def replier(lanes_root):
    return Replier(lanes_root)


def quotes(reply):
    return {sentence.text for sentence in reply.sentences}


@pytest.mark.parametrize(
    ("opinion", "wanted"),
    [
        ("Bike lanes make streets safer", AGAINST_LANES),
        ("The city should build more bike lanes", AGAINST_LANES),
        ("Bike lanes are a waste of money", FOR_LANES),
        ("I think that bike lanes do not make streets safer", FOR_LANES),
    ],
)
def test_the_default_quotes_only_the_other_side(replier, opinion, wanted):
    reply = replier.reply(opinion)
    assert reply.system == "rebuttal"
    assert quotes(reply) <= set(wanted)
    sources = {passage.passage_id: passage.url for passage in reply.evidence}
    assert all(s.text in LANES[sources[s.passage_ids[0]]] for s in reply.sentences)
    assert "to go against" in reply.notes[0]
    assert "`rejoinder download writer` (5.1 GB)" in reply.notes[-1]


@pytest.mark.parametrize("opinion", ["Swimming lanes should be wider", "Meetings are too long"])
def test_with_nothing_against_it_says_so_and_quotes_nothing(replier, opinion):
    with pytest.raises(DeclinedError, match="No evidence was found against"):
        replier.reply(opinion)


def test_in_a_debate_it_answers_the_point_and_not_the_concession(replier):
    turn = "Fine, bike lanes did not cut crashes, but bike lanes are good for local shops."
    history = [AGAINST_LANES[0].replace("has found", "found"), turn]
    reply = replier.reply("The city should build more bike lanes", history)
    assert AGAINST_LANES[1] in quotes(reply) <= set(AGAINST_LANES[1:])
    assert 'against "Bike lanes are good for local shops"' in reply.notes[0]


def test_a_note_does_not_claim_that_a_pinned_sentence_opposes(replier):
    reply = replier.reply("Bike lanes make streets safer", pin="painted green")
    assert f"Pins added quote {len(reply.sentences)}, which no model judged." in reply.notes


def test_a_ban_takes_a_quote_out(replier):
    opinion = "Bike lanes make streets safer"
    assert AGAINST_LANES[0] in quotes(replier.reply(opinion))
    with pytest.raises(DeclinedError, match="neither banned nor already said"):
        replier.reply(opinion, ban=["Crash", "shops"])


def test_evidence_lists_both_sides_with_their_citations(lanes_root):
    done = rejoinder("evidence", "Bike lanes make streets safer", "--root", lanes_root, "--json")
    found = json.loads(done.out)
    for side, wanted in (("against", AGAINST_LANES), ("for", FOR_LANES)):
        assert set() < {item["text"] for item in found[side]} <= set(wanted)
        for item in found[side]:
            assert item["text"] in LANES[item["url"]]
            assert (item["point"], item["page"]) == ("Bike lanes make streets safer", None)
            assert 0.5 < item["confidence"] <= 1
    printed = rejoinder("evidence", "Swimming lanes should be wider", "--root", lanes_root).out
    assert "Nothing was found against it." in printed


def test_the_shipped_model_labels_pairs_and_the_benchmark_scores_it(tmp_path):
    claim = "A wall will reduce illegal immigration"
    texts = {
        "against": "Experts say that a wall would have little impact on illegal immigration.",
        "for": "Illegal crossings fell by half wherever the barrier was built.",
        "neutral": "The Senate will vote on money for the wall on Tuesday.",
    }
    rows = [{"id": s, "claim": claim, "text": text, "stance": s} for s, text in texts.items()]
    file = write_lines(tmp_path / "pairs.jsonl", rows)
    for row in map(json.loads, rejoinder("stance", file).out.splitlines()):
        assert row["stance"] == row["id"] == max(texts, key=row.__getitem__)
        assert sum(row[label] for label in texts) == pytest.approx(1, abs=0.001)
    write_lines(file, [*rows, rows[0] | {"stance": "for"}])
    scores = json.loads(rejoinder("bench", "stance", file, "--split", "train").out)
    assert scores["pairs.jsonl"]["macro_f1"] == pytest.approx((2 / 3 + 2 / 3 + 1) / 3, abs=0.001)


def test_the_evidence_benchmark_knows_each_quotes_side(tmp_path):
    row = {"thesis": "This House would build more bike lanes", "split": "validation"}
    heading = "Bike lanes are a waste of money"
    rows = [
        row | {"side": "pro", "point": FOR_LANES[0], "counter": AGAINST_LANES[0]},
        row | {"side": "con", "point": f"{heading}\n{AGAINST_LANES[1]}", "counter": FOR_LANES[1]},
    ]
    file = write_lines(tmp_path / "debates.jsonl", rows)
    scores = json.loads(rejoinder("bench", "evidence", file).out)
    assert [scores[kind]["other_side"] for kind in ("motions", "objections")] == [1, 1]


def test_without_its_models_the_default_falls_back_and_says_so(lanes_root, tmp_path):
    replier = Replier(lanes_root, overrides=f"rebuttal.reranker={tmp_path}")
    reply = replier.reply("Bike lanes!")
    assert reply.system == "retrieval"
    assert "rebuttal is not available. rebuttal.reranker: cannot open" in reply.notes[1]
    with pytest.raises(UserError, match="cannot open"):
        replier.reply("Bike lanes!", system="rebuttal")
