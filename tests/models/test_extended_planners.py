"""The planners that go past the thesis."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from rejoinder.config.load import load_settings
from rejoinder.models.batch import collate
from rejoinder.models.decoding.drafts import network_replies
from rejoinder.models.decoding.search import search
from rejoinder.models.folder import load_model, save_model
from rejoinder.text.tokens import EOS, tokenized
from support.realisers import EXTENDED_PLANNERS, ROWS, extended_model, row, tiny_realiser

SEARCH = replace(load_settings().search, max_sentence_tokens=12, beam=3)


def totals(model, rows):
    return model.network(collate(model.encoding(rows))).totals


@pytest.mark.parametrize("name", EXTENDED_PLANNERS)
def test_a_batch_has_the_losses_of_its_examples_alone(name, tiny_t5):
    model, _ = extended_model(name, tiny_t5)
    alone = [totals(model, [one]) for one in ROWS]
    assert_close(totals(model, ROWS), {key: sum(own[key] for own in alone) for key in alone[0]})


@pytest.mark.parametrize("name", EXTENDED_PLANNERS)
def test_a_saved_model_replies_as_before_in_any_batch_and_without_targets(name, tiny_t5, tmp_path):
    model, system = extended_model(name, tiny_t5)
    save_model(tmp_path, model, system)
    loaded = load_model(tmp_path, torch.device("cpu"))
    blind = [one | {"sentences": []} for one in ROWS]
    assert list(network_replies(ROWS, model, SEARCH, 4)) == list(
        network_replies(blind, loaded, SEARCH, 1)
    )


def test_the_claim_comes_first_and_reaches_the_plan():
    model, _ = extended_model("claim-first")
    (example,) = model.encoding(ROWS[:1])
    words = model.encoding.words(example, example.source)
    assert " ".join(words) == "city buses should be free for riders . i ride daily ."
    assert example.extras == {"claim": [8]}
    totals(model, ROWS[:1])["selection"].backward()
    assert model.network.aim.weight.grad.any()


def test_the_passage_loss_is_that_of_the_sentence_as_a_premise():
    model, _ = extended_model("passage-loss")
    quoted = row(ROWS[0]["post"], ("free buses drew few drivers .", [1]))
    quoted["sentences"][0]["style"] = "premise"
    assert_close(totals(model, ROWS[:1])["passage"], totals(model, [quoted])["word"])
    assert totals(model, [row("why pay ?", ("no .", []), bank=[])])["passage"] == 0


def test_the_prompt_has_the_post_the_debate_the_evidence_and_the_plan(tiny_t5):
    model, _ = extended_model("pretrained-realiser", tiny_t5)
    (example,) = model.encoding(ROWS[1:2])
    assert model.encoding.text(example, example.extras["prompt"][:-1]) == (
        "Argue against the post. Post: Trams are slow Debate: Author: so slow Evidence: The depot "
        "closed. free buses drew few drivers. Plan: Claim:. claim: the depot; few drivers."
    )
    assert example.extras["reply"].count(EOS) == 2


@pytest.mark.parametrize(
    "family", ["t5", "bart", pytest.param("google/flan-t5-small", marks=pytest.mark.hub)]
)
def test_the_beams_scores_are_those_of_teacher_forcing_after_saving(family, tmp_path):
    source = family if "/" in family else tiny_realiser(tmp_path / "source", family)
    model, system = extended_model("pretrained-realiser", source)
    save_model(tmp_path / "saved", model, system)
    examples = model.encoding(ROWS)
    loaded = load_model(tmp_path / "saved", torch.device("cpu"))
    found = search(loaded.network, collate(examples), SEARCH, oracle=True)
    for example, decoded in zip(examples, found, strict=True):
        assert len(decoded.sentences) == len(example.sentences)
        reply = [token for sentence in decoded.sentences for token in (*sentence, EOS)]
        forced = replace(example, extras=example.extras | {"reply": reply})
        loss = model.network(collate([forced])).word_total.item()
        assert decoded.score == pytest.approx(-loss / len(reply), abs=1e-4)


def test_the_realiser_memorises_its_targets(tiny_t5):
    model, _ = extended_model("pretrained-realiser", tiny_t5)
    network, batch = model.network, collate(model.encoding(ROWS))
    optimiser = network.optimiser([p for p in network.parameters() if p.requires_grad], None)
    for _ in range(150):
        optimiser.zero_grad()
        network(batch).objective().backward()
        optimiser.step()
    replies = network_replies(
        ROWS, model, replace(SEARCH, max_sentence_tokens=30, beam=1), 4, oracle=True
    )
    assert [[tokenized(s.text) for s in reply.sentences] for reply in replies] == [
        [sentence["tokens"] for sentence in one["sentences"]] for one in ROWS
    ]


def test_the_realiser_may_repeat_three_of_its_tokens_but_not_five(tiny_t5):
    model, _ = extended_model("pretrained-realiser", tiny_t5)
    rules = replace(SEARCH, max_sentence_tokens=40)
    (decoded,) = search(model.network, collate(model.encoding(ROWS[:1])), rules, oracle=True)
    (ids,) = decoded.sentences

    def repeats(length):
        runs = list(zip(*(ids[at:] for at in range(length)), strict=False))
        return len(set(runs)) < len(runs)

    assert (repeats(3), repeats(5)) == (True, False)
