"""The stance network: a pretrained entailment model, with a LoRA adapter and a wider head.

It reads a text as the premise and the claim as the hypothesis, and gives logits [pairs, 4]:
one for each of LABELS, and then one for the text's quality as an argument.
"""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save_file
from torch import nn

from rejoinder.errors import UserError
from rejoinder.models.pretrained.loading import load_pretrained
from rejoinder.models.stance.folder import WEIGHTS, Description

_ENTAILMENT_LABELS = ("entailment", "contradiction", "neutral")  # in the order of LABELS


def new_network(setting: str, base: str, rank: int, frozen_layers: int = 0) -> tuple[Any, Any]:
    """An untrained adapter on all but the base model's lowest layers, and the tokeniser."""
    model, tokenizer = _base_with_head(setting, base)
    lowest = "|".join(map(str, range(frozen_layers)))
    lora = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        exclude_modules=rf".*\.layers?\.({lowest})\..*" if lowest else None,
        task_type="SEQ_CLS",
    )
    return get_peft_model(model, lora), tokenizer


def resumed_network(setting: str, folder: Path, description: Description) -> tuple[Any, Any]:
    """A trained adapter that can learn more, and the tokeniser."""
    model, tokenizer = _base_with_head(setting, description.base)
    return PeftModel.from_pretrained(model, folder, is_trainable=True), tokenizer


def save_network(folder: Path, network: Any, description: Description) -> None:
    """In half precision, which halves the file and changes a probability by about 0.001."""
    lora = network.active_peft_config
    lora.base_model_name_or_path = description.base.partition("@")[0]
    lora.save_pretrained(str(folder))
    weights = get_peft_model_state_dict(network, save_embedding_layers=False)
    save_file({name: tensor.half().cpu() for name, tensor in weights.items()}, folder / WEIGHTS)
    description.write(folder)


def load_network(setting: str, folder: Path, description: Description) -> tuple[Any, Any]:
    """The trained network with its adapter merged in, and the tokeniser."""
    network, tokenizer = resumed_network(setting, folder, description)
    return network.merge_and_unload().eval(), tokenizer


def _base_with_head(setting: str, base: str) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(setting, base, "ForSequenceClassification", torch.float32)
    places = {label.lower(): place for place, label in model.config.id2label.items()}
    if not places.keys() >= set(_ENTAILMENT_LABELS):
        raise UserError(f"{setting}: '{base}' lacks the labels {', '.join(_ENTAILMENT_LABELS)}.")
    *_, (name, head) = ((n, m) for n, m in model.named_modules() if isinstance(m, nn.Linear))
    rows = [places[label] for label in _ENTAILMENT_LABELS]
    wider = nn.Linear(head.in_features, len(rows) + 1)
    with torch.no_grad():
        for new, old in ((wider.weight, head.weight), (wider.bias, head.bias)):
            new[:-1], new[-1] = old[rows], 0
    model.set_submodule(name, wider)
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0  # one epoch of a small adapter does not overfit, and dropout is slow
        elif getattr(module, "position_buckets", 0) > 0 and hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_only_distances_in_use, with_kwargs=True)
    return model, tokenizer


def _only_distances_in_use(
    attention: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Give a layer of DeBERTa only the relative positions that the batch can have.

    It would score all 512 for every token, which for one sentence takes 40% of the time. The
    outputs stay exactly the same, and a test holds them to that.
    """
    table, tokens = options["rel_embeddings"], arguments[0].size(1)
    middle = attention.position_buckets
    attention.pos_ebd_size = tokens
    return arguments, options | {"rel_embeddings": table[middle - tokens : middle + tokens]}
