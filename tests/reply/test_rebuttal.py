import pytest

from rejoinder.reply import Replier, UserError
from support.replies import DOCUMENTS


@pytest.mark.hub
def test_the_default_takes_the_other_side_of_either_opinion(own_root):
    replier = Replier(own_root)
    pro, con = "safer for everyone", "did not make the streets any safer"
    for opinion, answer, unwanted in [
        ("Bike lanes make streets safer", con, pro),
        ("Bike lanes make streets more dangerous", pro, "painted green"),
        ("I think that bike lanes do not make streets safer", pro, con),
    ]:
        reply = replier.reply(opinion)
        assert reply.system == "rebuttal"
        assert (answer in reply.text, unwanted in reply.text) == (True, False)
        (source,) = reply.evidence
        assert all(sentence.passage_ids == (source.passage_id,) for sentence in reply.sentences)
        assert all(sentence.text in DOCUMENTS[source.url] for sentence in reply.sentences)
        assert "to go against" in reply.notes[0]
    assert "found none against" in replier.reply("Honey sales pay for flowers").notes[0]


@pytest.mark.hub
def test_with_nothing_against_the_claim_it_keeps_to_the_subject(demo_root):
    reply = Replier(demo_root).reply("Every large city should adopt rent control")
    assert "found none against" in reply.notes[0]
    assert {"rent control" in sentence.text for sentence in reply.sentences} == {True}


def test_without_its_models_the_default_falls_back_and_says_so(own_root, tmp_path):
    replier = Replier(own_root, overrides=f"rebuttal.reranker={tmp_path}")
    reply = replier.reply("Free trams!")
    assert reply.system == "retrieval"
    assert "rebuttal is not available. rebuttal.reranker: cannot open" in reply.notes[1]
    with pytest.raises(UserError, match="cannot open"):
        replier.reply("Free trams!", system="rebuttal")


def test_without_the_extra_it_is_not_offered(own_root, monkeypatch):
    monkeypatch.setattr("rejoinder.models.pretrained.find_spec", lambda _: None)
    replier = Replier(own_root)
    assert (replier.systems, replier.reply("Free trams!").system) == (("retrieval",), "retrieval")
    with pytest.raises(UserError, match=r"pip install '.\[pretrained\]'"):
        replier.reply("Free trams!", system="rebuttal")
