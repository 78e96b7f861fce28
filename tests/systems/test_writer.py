"""The writer with its real checks, over a model that is scripted to make each mistake."""

import shutil
from functools import cache

import pytest

from rejoinder.context import continuing
from rejoinder.reply import Replier, UserError
from rejoinder.systems.writer import NO_EVIDENCE
from support.commands import rejoinder, show
from support.replies import AGAINST_LANES, assert_served_as_scored
from support.writers import SMALL_WRITER, Scripted

pytestmark = pytest.mark.hub

OPINION = "Bike lanes make streets safer."
COUNTER = "Bike lanes do not make streets any safer."
POINT = "Bike lanes fail to prevent crashes, since paint stops no truck."
REPORT = "A study of 4,000 crashes found that bike lanes did not make the streets safer."
CLOSING = "So the money is wasted, and the danger remains."
# Words of the requests in conf/writer.toml.
OPENS, PLANS, REPORTS, CLOSES = "opposite view", "best arguments", "Shorten", "Sum up"
ONE_SOURCE = [*SMALL_WRITER, "writer.sources=1"]
SCRIPT = {OPENS: [COUNTER], PLANS: [f"1. {POINT}"], REPORTS: [REPORT], CLOSES: [CLOSING]}


@pytest.fixture(scope="module")
def scripted(lanes_root):
    """Gives a replier whose language model follows SCRIPT with some changes."""
    model = Scripted({})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rejoinder.systems.writing.models.open_language_model", lambda *_: model)
        patch.setattr("rejoinder.systems.writer.is_at_hand", lambda *_: True)
        patch.setattr("rejoinder.systems.writing.premises.QUOTED_WORDS", 0)
        opened = cache(lambda points: Replier(lanes_root, overrides=[*ONE_SOURCE, points]))

        def following(changes=None, points="writer.points=1"):
            model.__init__(SCRIPT | (changes or {}))
            return opened(points)

        yield following


def marked(reply):
    return [(sentence.text, sentence.kind) for sentence in reply.sentences]


def test_it_is_the_default_and_streams_a_planned_and_cited_argument(scripted):
    *drafts, reply = scripted().stream(OPINION)
    assert (reply.system, reply.plan) == ("writer", (COUNTER, POINT))
    kinds = ["reasoning", "supported", "reasoning", "reasoning"]
    assert marked(reply) == list(zip([COUNTER, REPORT, POINT, CLOSING], kinds, strict=True))
    assert [draft.sentences for draft in drafts] == [reply.sentences[:n] for n in range(1, 5)]
    (source,) = reply.evidence
    assert [s.passage_ids for s in reply.sentences] == [(), (source.passage_id,), (), ()]
    assert AGAINST_LANES[0] in source.text


@pytest.mark.parametrize(
    "report",
    [
        REPORT.replace("4,000", "40,000"),
        REPORT.replace("A study", "A Harvard study"),
        "An inquiry into 4,000 collisions revealed that bike lanes did not make the streets safer.",
        "A study of 4,000 crashes found that bike lanes are deadly to children.",
    ],
)
def test_a_report_that_its_source_does_not_bear_out_gives_way_to_the_quote(scripted, report):
    reply = scripted({REPORTS: [report]}).reply(OPINION)
    assert marked(reply)[1] == (AGAINST_LANES[0], "quote")
    assert (
        f"As an article on news.example.org puts it: \u201c{AGAINST_LANES[0]}\u201d" in reply.text
    )


@pytest.mark.parametrize(
    ("point", "advice"),
    [
        ("Bike lanes clearly protect riders and prevent many crashes.", "must argue against"),
        ("Bike lanes raise the risk of a crash by 30 percent.", "no source"),
        ("Bike lanes failed to protect riders in Copenhagen.", "these words: Copenhagen"),
        ("Painted lanes are a danger, according to experts.", "no source"),
        ("Paint on a road protects", "whole sentence"),
        ('I disagree with "Bike lanes make streets safer."', "whole sentence"),
        ("Sorry, here is another try.", "whole sentence"),
    ],
)
def test_faulty_reasoning_is_rewritten_or_else_dropped(scripted, point, advice):
    rewritten = scripted({PLANS: [point], advice: [POINT]}).reply(OPINION)
    assert rewritten.text == " ".join([COUNTER, REPORT, POINT, CLOSING])
    dropped = scripted({PLANS: [point], advice: [point]}).reply(OPINION)
    assert dropped.text == " ".join([COUNTER, REPORT, CLOSING])


def test_evidence_whose_plain_words_agree_with_the_opinion_is_left_out(scripted):
    agreeing = ["A study found that bike lanes save many lives."] * 2
    reply = scripted({REPORTS: agreeing}).reply(OPINION)
    assert (reply.text, reply.evidence) == (" ".join([COUNTER, POINT, CLOSING]), ())


def test_only_a_statement_that_gives_a_reason_against_the_opinion_is_cited(scripted, monkeypatch):
    """The documents also hold praise for the lanes, and news that takes no side."""
    monkeypatch.setattr("rejoinder.systems.writing.premises.QUOTED_WORDS", 50)
    reply = scripted(points="writer.sources=6").reply(OPINION)
    quotes = {sentence.text for sentence in reply.sentences if sentence.kind == "quote"}
    assert {AGAINST_LANES[0]} <= quotes <= set(AGAINST_LANES)


def test_a_counter_claim_ends_before_it_can_undo_itself(scripted):
    undone = COUNTER.replace(".", "; they protect riders.")
    assert scripted({OPENS: [undone]}).reply(OPINION).plan[0] == COUNTER


def test_a_demand_that_is_only_turned_round_is_no_reply(scripted):
    echo = ["Bike lanes should not be built."]
    with pytest.raises(UserError, match="nothing that passed"):
        scripted({PLANS: echo, CLOSES: echo}, "writer.sources=0").reply(
            "Bike lanes should be built."
        )


def test_a_plain_demand_is_turned_round_unless_that_needs_a_banned_word(scripted):
    opinion, written = "Bike lanes should be built.", "Bike lanes are a waste of money."
    assert scripted().reply(opinion).plan[0] == "Bike lanes should not be built."
    assert scripted({OPENS: [written]}).reply(opinion, ban="built").plan[0] == written


def test_a_point_that_loses_its_reason_is_given_another(scripted):
    bare, why = "Bike lanes do not prevent crashes.", "Mere paint cannot stop a turning truck."
    script = {PLANS: [f"{bare} They failed in Copenhagen."], "Explain why": [why]}
    assert scripted(script).reply(OPINION).plan == (COUNTER, f"{bare} {why}")


def test_evidence_that_never_names_the_place_in_dispute_is_left_out(scripted):
    counter = "Bike lanes do not make the streets of Oslo any safer."
    reply = scripted({OPENS: [counter]}).reply("Bike lanes make the streets of Oslo safer.")
    assert (reply.plan, reply.evidence) == ((counter, POINT), ())


def test_points_are_counted_after_the_check_and_evidence_follows_the_one_that_it_fits(scripted):
    points = [
        "First, bike lanes clearly protect riders and prevent many crashes.",
        "Second, they cost a fortune to build. Taxpayers get nothing back.",
        "Third, bike lanes do nothing to stop crashes.",
    ]
    reply = scripted({PLANS: [" ".join(points)]}, "writer.points=3").reply(OPINION)
    assert [sentence.text for sentence in reply.sentences] == [
        COUNTER,
        "First, they cost a fortune to build.",
        "Taxpayers get nothing back.",
        "Second, bike lanes do nothing to stop crashes.",
        REPORT,
        CLOSING,
    ]


@pytest.mark.parametrize(
    "closing", [f"So, {COUNTER.lower()}", "So, despite their merits, the lanes are a danger."]
)
def test_a_closing_that_only_repeats_or_that_concedes_is_left_out(scripted, closing):
    assert scripted({CLOSES: [closing]}).reply(OPINION).sentences[-1].text == POINT


def test_a_closing_keeps_no_stray_capital(scripted):
    reply = scripted({CLOSES: ["So, Money is wasted, and the danger remains."]}).reply(OPINION)
    assert reply.sentences[-1].text == "So, money is wasted, and the danger remains."


def test_in_a_debate_it_takes_its_side_and_then_answers_the_last_turn(scripted):
    answer = "Feeling safe only makes riders careless, which leads to more crashes."
    history = [COUNTER, "Riders feel much safer in their own lane."]
    reply = scripted({"feel much safer": [answer], "Back that up": [POINT]}).reply(OPINION, history)
    assert reply.plan == (answer, POINT)


def test_a_turn_that_it_fails_to_answer_gets_a_new_argument(scripted):
    history = [COUNTER, "Riders feel much safer in their own lane."]
    assert scripted({"different argument": [POINT]}).reply(OPINION, history).plan == (POINT,)


def test_a_turn_that_makes_no_point_gets_a_new_argument(scripted):
    reply = scripted({"already said": [POINT]}).reply(OPINION, [COUNTER, "Nonsense."])
    assert (reply.plan, CLOSING in reply.text) == ((POINT,), False)


def test_with_no_evidence_it_gives_reasoning_alone_and_says_so(scripted):
    counter, reason = "Cats are not better pets than dogs.", "Dogs are far more loyal than cats."
    script = {OPENS: [counter], PLANS: [f"- {reason}\n- {counter}"], CLOSES: []}
    reply = scripted(script).reply("Cats are better pets than dogs.")
    assert marked(reply) == [(counter, "reasoning"), (reason, "reasoning")]
    assert (reply.evidence, NO_EVIDENCE in reply.notes) == ((), True)


def test_it_follows_a_users_plan_and_finds_evidence_for_it(scripted, lanes_root):
    plan = ("Bike lanes are a mistake.", "Bike lanes do not prevent crashes.")
    reply = scripted().reply(OPINION, plan=plan)
    assert (reply.plan, reply.text) == (plan, " ".join([*plan, REPORT, CLOSING]))
    done = rejoinder("reply", OPINION, "--root", lanes_root, "--system=retrieval", "--plan=No.")
    assert (done.status, "cannot follow a plan" in done.err) == (2, True)
    with pytest.raises(UserError, match="at most 6 lines"):
        scripted().reply(OPINION, plan=["No."] * 7)


def test_pins_bans_and_styles_work(scripted):
    pinned = "They put lives in danger by blocking fire engines."
    edits = {"pin": "fire engines", "ban": "truck", "styles": {1: "premise"}}
    reply = scripted({"exact words": [pinned]}).reply(OPINION, **edits)
    assert reply.text == " ".join([REPORT, COUNTER, pinned, CLOSING])
    assert [sentence.style for sentence in reply.sentences[:2]] == ["premise", "claim"]
    unmet = scripted().reply(OPINION, pin="fire engines", styles={9: "filler"}).notes[-1]
    assert "the pin 'fire engines' or the style of sentence 9" in unmet


def test_a_stream_that_is_left_unread_holds_nothing_up(scripted):
    unread = scripted().stream(OPINION)
    assert next(unread).text == COUNTER
    assert scripted().reply(OPINION).plan == (COUNTER, POINT)


def test_a_root_cannot_name_the_server_that_gets_the_opinion(lanes_root, tmp_path):
    root = shutil.copytree(lanes_root, tmp_path / "root")
    (root / "settings.json").unlink()
    named = continuing(str(root), None, None, ["writer.server=http://127.0.0.1:9/v1"])
    named.save_settings()
    assert continuing(str(root), None, None, []).settings.writer.server == ""


def test_it_can_say_what_its_source_was(scripted):
    reply = scripted().reply(OPINION, [f"{COUNTER} {REPORT}", "What is your source for that?"])
    assert reply.text == f'One source is "Bike lanes", which says: {AGAINST_LANES[0]}'
    assert [source.url for source in reply.evidence] == ["https://news.example.org/doubts"]
    led = f"{COUNTER} As an article on abc7.com puts it: \u201c{AGAINST_LANES[0]}\u201d {CLOSING}"
    assert scripted().reply(OPINION, [led, "Source?"]).text == reply.text
    assert "no source" in scripted().reply(OPINION, [POINT, "Says who?"]).text


def test_the_reply_that_is_served_is_the_one_that_is_scored(scripted, root_copy, monkeypatch):
    """The answer depends on all of the chat, so any difference in what was asked would show."""

    def answer(self, chat, max_tokens, is_done):
        letters = sum(len(message["content"]) for message in chat)
        return f"That is a {'very ' * (letters % 7)}bad and {'most ' * (letters % 5)}wrong idea."

    monkeypatch.setattr(Scripted, "answer", answer)
    monkeypatch.setattr("rejoinder.systems.writing.premises.QUOTED_WORDS", 70)
    for floor in ("LEAST_WORTH", "LEAST_FIT", "LEAST_LATER_FIT"):  # or nonsense finds no evidence
        monkeypatch.setattr(f"rejoinder.systems.writing.citing.{floor}", -99)
    quick = [*ONE_SOURCE, "rebuttal.statements=4"]
    done = rejoinder("generate", "writer", "--root", root_copy, *(f"--set={s}" for s in quick))
    assert done.status == 0, done.err
    assert any(s["lead"] for row in show("outputs/writer", root_copy) for s in row["sentences"])
    assert_served_as_scored(root_copy, "writer", quick)
