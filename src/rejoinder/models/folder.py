"""A trained model as a folder that needs nothing else, and loads without unpickling."""

from dataclasses import asdict, dataclass
from typing import get_type_hints

import torch

from rejoinder.config.settings import Settings
from rejoinder.config.systems import SystemConfig
from rejoinder.errors import UserError
from rejoinder.models.encoding import Encoding
from rejoinder.models.network import Network, network_class
from rejoinder.models.vocabulary import Vocabulary
from rejoinder.store.damage import check_whole, remedy
from rejoinder.store.documents import read_document, write_document
from rejoinder.store.paths import AnyPath


@dataclass(frozen=True)
class Model:
    network: Network
    encoding: Encoding


def save_model(folder: AnyPath, model: Model, system: SystemConfig) -> None:
    encoding = model.encoding
    model.network.save(folder)
    write_document(folder / "vocabulary.json", {"tokens": encoding.vocabulary.tokens})
    write_document(
        folder / "model.json",
        {
            "kind": system.kind,
            "options": system.options,
            "context": encoding.context,
            "speakers": encoding.speakers,
            "settings": asdict(model.network.settings),
        },
    )


def load_model(folder: AnyPath, device: torch.device) -> Model:
    check_whole(folder)
    try:
        described = read_document(folder / "model.json")
        vocabulary = Vocabulary(tuple(read_document(folder / "vocabulary.json")["tokens"]))
        kind, speakers = network_class(described["kind"]), described["speakers"]
        settings = get_type_hints(Settings)[kind.section](**described["settings"])
        options = described.get("options", {})
        network: Network = kind.load(
            folder, settings, len(vocabulary), speakers != "none", **options
        )
    except (OSError, ValueError, RuntimeError) as error:
        fault = f"The model in {folder} is incomplete or damaged: {error}."
        raise UserError(f"{fault} {remedy(folder)}".strip()) from error
    encoding = network.encoding(vocabulary, described["context"], speakers)
    return Model(network.to(device).eval(), encoding)
