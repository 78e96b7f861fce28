import json
from collections import Counter
from pathlib import Path
from random import Random

import pytest
import torch
from safetensors.torch import load_file

from rejoinder.corpus.stance_pairs import Labelled
from rejoinder.evaluate.agreement import macro_f1
from rejoinder.models.pretrained.hub import ADAPTERS
from rejoinder.models.pretrained.loading import load_pretrained
from rejoinder.models.stance import Pair
from rejoinder.models.stance.folder import WEIGHTS
from rejoinder.models.stance.network import new_network
from rejoinder.train.tasks.stance_examples import reworded, written_examples
from support.commands import rejoinder
from support.debates import write_lines

BASE = "cross-encoder/nli-deberta-v3-xsmall"


def test_macro_f1_is_over_the_labels_that_people_gave():
    labels = [("for", "for"), ("for", "neutral"), ("against", "against"), ("against", "for")]
    assert macro_f1(labels) == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_a_reworded_claim_keeps_its_label_true():
    example = Labelled(Pair("We should ban zoos", "Cages are cruel."), "for", 0.8)
    found = {(e.pair.claim, e.stance, e.quality) for e in reworded([example] * 200, Random(0))}
    opposite = ["We should not ban zoos", "We shouldn't ban zoos", "We should keep zoos", "zoos"]
    assert found == {("We should ban zoos", "for", 0.8), *((c, "against", 0.8) for c in opposite)}


def test_a_written_texts_side_cannot_be_learnt_without_the_claim():
    examples = written_examples(Random(0))
    sides = {
        side: Counter(e.pair.text for e in examples if e.stance == side)
        for side in ("for", "against")
    }
    assert sides["for"] == sides["against"]
    assert sum(example.stance == "neutral" for example in examples) > len(examples) / 4
    training, validation = (
        {e.pair.text for e in examples if e.split == s} for s in ("train", "validation")
    )
    assert validation
    assert training.isdisjoint(validation)


def test_only_the_written_citations_teach_quality():
    assert {example.quality for example in written_examples(Random(0))} == {None}
    rated = {(e.stance, e.quality) for e in written_examples(Random(0), "citations")}
    sided = {(side, quality) for side in ("for", "against") for quality in (0, 1)}
    assert rated == {*sided, ("neutral", 0), ("neutral", None)}


@pytest.mark.hub
@torch.no_grad()
def test_an_untrained_adapter_gives_the_entailment_models_own_logits():
    plain, tokenizer = load_pretrained("base", BASE, "ForSequenceClassification", torch.float32)
    network, _ = new_network("base", BASE, rank=2)
    for words in (3, 200):  # the longer reaches the distances that DeBERTa puts in buckets
        batch = tokenizer(
            ["Bees sleep. " * (words // 3), "No."],
            ["Bees rest."] * 2,
            padding=True,
            return_tensors="pt",
        )
        places = [
            plain.config.label2id[label] for label in ("entailment", "contradiction", "neutral")
        ]
        expected = plain(**batch).logits[:, places]
        torch.testing.assert_close(network(**batch).logits[:, :3], expected, atol=1e-4, rtol=0)


@pytest.mark.hub
def test_it_learns_from_a_users_labels_and_its_folder_labels_pairs(tmp_path):
    """The label is one that no entailment model would give, so only training explains it."""
    pair = {"claim": "Bees sleep.", "text": "Bees sleep."}
    rows = [pair | {"stance": "Against", "quality": 0.9}] * 24 + [
        pair | {"stance": "for", "split": "test"}
    ]
    chosen = [
        f"pairs={write_lines(tmp_path / 'own.jsonl', rows)}",
        "max_pairs=24",
        "written_pairs=0",
        "validation_pairs=4",
        "batch_size=4",
        "max_tokens=24",
        "learning_rate=0.002",
    ]
    done = rejoinder(
        "train",
        "stance",
        "--root",
        tmp_path / "root",
        *(f"--set=stance_training.{s}" for s in chosen),
    )
    assert (done.status, "other_split 1" in done.err) == (0, True), done.err
    own = [f"--set=stance.model={done.out.strip()}", "--set=stance.quantised=false"]
    labelled = json.loads(
        rejoinder("stance", write_lines(tmp_path / "new.jsonl", [pair]), *own).out
    )
    assert labelled["stance"] == "against"


@pytest.mark.hub
def test_training_can_go_on_from_a_stance_model(tmp_path):
    """With a rate of 0 the weights stay as they were, which a new adapter's would not match."""
    chosen = ["start=rejoinder-screener", "written_pairs=4", "validation_pairs=4", "rank=2"]
    settings = [f"--set=stance_training.{s}" for s in [*chosen, "learning_rate=0"]]
    done = rejoinder("train", "stance", "--root", tmp_path / "root", *settings)
    assert done.status == 0, done.err
    folders = Path(done.out.strip()), ADAPTERS / "rejoinder-screener"
    torch.testing.assert_close(*(load_file(folder / WEIGHTS) for folder in folders))
