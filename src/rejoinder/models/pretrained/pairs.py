"""A network that reads two texts together, on the quickest runtime that the machine has.

On a CPU that is ONNX Runtime in 8 bits, which also opens in a fraction of the time that torch and
transformers take to import.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejoinder.models.pretrained import chosen_device
from rejoinder.models.pretrained.hub import folder_digests, model_folder, pinned
from rejoinder.models.pretrained.quantised import Inputs, Opener, Run, open_quantised
from rejoinder.store.ids import fingerprint

CPU_BATCH_TOKENS = 512  # larger batches only add padding
GPU_BATCH_TOKENS = 16_384


class PairNetwork:
    def __init__(
        self, opener: Opener, identity: str, max_tokens: int, device: str, quantised: bool
    ) -> None:
        """`opener` gives the torch model and its tokeniser, and `identity` names their content.

        `device` is "auto", or a device as torch names it.
        """
        on_gpu = (device := chosen_device(device)) != "cpu"
        self._room = GPU_BATCH_TOKENS if on_gpu else CPU_BATCH_TOKENS
        if quantised and not on_gpu:
            self._run, self._tokenizer = open_quantised(opener, identity)
        else:
            self._run, self._tokenizer = _open_in_torch(opener, device)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def logits(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float64]:
        """[pairs, outputs], for one pair or more."""
        encoded = self._tokenizer.encode_batch(list(pairs))
        rows: dict[int, NDArray[np.float32]] = {}
        for places in batches_by_length([len(tokens) for tokens in encoded], self._room):
            batch = [encoded[place] for place in places]
            inputs = {
                "input_ids": _padded([tokens.ids for tokens in batch]),
                "attention_mask": _padded([tokens.attention_mask for tokens in batch]),
                "token_type_ids": _padded([tokens.type_ids for tokens in batch]),
            }
            rows.update(zip(places, self._run(inputs), strict=True))
        return np.array([rows[place] for place in range(len(pairs))], np.float64)


def pretrained_network(
    setting: str, name: str, max_tokens: int, device: str, quantised: bool
) -> PairNetwork:
    """Of a classifier on the hub or in a folder, as it is."""

    def opener() -> tuple[Any, Any]:
        import torch

        from rejoinder.models.pretrained.loading import load_pretrained

        return load_pretrained(setting, name, "ForSequenceClassification", torch.float32)

    identity = fingerprint(pinned(name), folder_digests(name))
    return PairNetwork(opener, identity, max_tokens, device, quantised)


def labels_of(setting: str, name: str) -> list[str]:
    """A classifier's, in lower case and in the order of its outputs."""
    config = json.loads((model_folder(setting, name, weights=False) / "config.json").read_bytes())
    labels = config.get("id2label", {})
    return [labels[place].lower() for place in sorted(labels, key=int)]


def batches_by_length(lengths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Places of similar lengths, up to `room` tokens a batch, so that little is padding."""
    left = sorted(range(len(lengths)), key=lengths.__getitem__)
    while left:
        size = min(max(room // lengths[left[-1]], 1), len(left))
        yield [left.pop() for _ in range(size)]


def _open_in_torch(opener: Opener, device: str) -> tuple[Run, Any]:
    import torch

    model, tokenizer = opener()
    model.to(device).eval()

    @torch.inference_mode()
    def run(inputs: Inputs) -> NDArray[np.float32]:
        names = tokenizer.model_input_names
        batch = {name: torch.from_numpy(inputs[name]).to(device) for name in names}
        logits: NDArray[np.float32] = model(**batch).logits.float().numpy(force=True)
        return logits

    return run, tokenizer.backend_tokenizer


def _padded(rows: list[list[int]]) -> NDArray[np.int64]:
    """The longest row comes first. The mask hides the padding, so any id will do for it."""
    return np.array([row + [0] * (len(rows[0]) - len(row)) for row in rows], np.int64)
