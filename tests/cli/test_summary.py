from rejoinder.cli.summary import print_summary
from rejoinder.evaluate.compare.comparison import compare
from rejoinder.evaluate.compare.from_root import scorecards
from rejoinder.evaluate.scoring import score_system
from rejoinder.store.root import Root
from support.scored import stored_examples, stored_outputs, target


def test_the_example_is_the_best_planners_and_not_a_quote_or_an_oracles(tmp_path, capsys):
    stored_examples(root := Root(tmp_path))
    outputs = {
        "retrieval": stored_outputs(root, "retrieval", target, styles=["claim"]),
        "oracle-plan": stored_outputs(
            root, "oracle-plan", target, {"system.oracle": True}, ["claim"]
        ),
        "single": stored_outputs(root, "single", lambda _: "unrelated words", styles=["claim"]),
        "multi": stored_outputs(root, "multi", lambda _: "nobody wants that", styles=["claim"]),
    }
    cards = scorecards(root, {n: score_system(root, n, own) for n, own in outputs.items()}, "")
    for reply in cards["retrieval"].replies.values():
        reply["sentences"][0]["kind"] = "quote"
    print_summary(compare(cards, None, 0), tmp_path, "")
    printed = " ".join(capsys.readouterr().out.split())
    assert "multi Plan: claim, with no phrases Text: nobody wants that" in printed
