"""Tiny random sequence-to-sequence models in Hugging Face's format, and rows for them."""

from dataclasses import replace

import torch

from rejoinder.config.inputs import DEMO
from rejoinder.config.load import load_settings
from rejoinder.config.systems import load_system
from rejoinder.models.folder import Model
from rejoinder.models.network import network_class
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.text.tokens import SPECIAL_TOKENS
from support.planners import SIZES

EXTENDED_PLANNERS = ["claim-first", "passage-loss", "pretrained-realiser"]
PASSAGES = [
    {"passage_id": "a", "tokens": "fares fell . free buses drew few drivers ."},
    {"passage_id": "b", "tokens": "the depot closed ."},
]
BANK = [{"passage_id": "b", "tokens": "the depot"}, {"passage_id": "a", "tokens": "few drivers"}]


def row(post, *sentences, turn="", bank=BANK):
    return {
        "sample_id": post,
        "post": post,
        "history": [{"speaker": 1, "tokens": turn}] if turn else [],
        "passages": PASSAGES,
        "bank": bank,
        "sentences": [
            {"tokens": tokens, "style": "claim", "selected": selected}
            for tokens, selected in sentences
        ],
    }


ROWS = [
    row("i ride daily . city buses should be free for riders .", ("few would come .", [1])),
    row("trams are slow", ("they are not .", []), ("a depot costs more .", [0, 1]), turn="so slow"),
    row("why pay ?", ("somebody must .", []), bank=[]),
    row("cars should pay for roads . roads cost a lot .", ("they do , at the depot .", [0])),
]


def tiny_realiser(folder, family):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import AutoConfig, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

    tokens = Tokenizer(models.BPE(unk_token="<unk>"))
    tokens.pre_tokenizer, tokens.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=["<pad>", "</s>", "<unk>"], show_progress=False
    )
    tokens.train([str(DEMO / "news.jsonl"), str(DEMO / "debates/comments.jsonl")], trainer)
    special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokens, **special).save_pretrained(folder)
    layers = {"layers": 1, "attention_heads": 2, "ffn_dim": 32}
    sizes = {
        "t5": {"d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0},
        "bart": {f"{side}coder_{k}": v for side in ("en", "de") for k, v in layers.items()}
        | {"dropout": 0.0, "init_std": 0.2},
    }[family]
    ids = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0}
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, vocab_size=610, d_model=32, **ids, **sizes)
    AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder


def extended_model(name, realiser=""):
    """With the system that would save it."""
    settings = load_settings(
        assignments=[f"realiser.model={realiser}", "realiser.learning_rate=0.01"]
    )
    system = load_system(name)
    kind = network_class(system.kind)
    system = replace(system, options=system.options | kind.options(settings))
    words = sorted(set(str(ROWS).replace("'", " ").split()))
    vocabulary = Vocabulary((*SPECIAL_TOKENS, *words))
    torch.manual_seed(0)
    network = kind(SIZES, len(vocabulary), True, **system.options).eval()
    return Model(network, network.encoding(vocabulary, system.context, system.speakers)), system
