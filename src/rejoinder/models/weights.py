"""Float32 tensors in the safetensors format: a header's length, a JSON header, the raw bytes.

Training must run on an image that has torch but not the safetensors package. The tests hold
these two functions to that package's own.
"""

import json
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from rejoinder.store.paths import AnyPath, replacing


def save_weights(path: AnyPath, tensors: Mapping[str, Tensor]) -> None:
    header, offset = {}, 0
    for name, tensor in tensors.items():
        span = [offset, offset := offset + 4 * tensor.numel()]
        header[name] = {"dtype": "F32", "shape": list(tensor.shape), "data_offsets": span}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for tensor in tensors.values():
            file.write(tensor.numpy(force=True).astype("<f4").tobytes())


def load_weights(path: AnyPath) -> dict[str, Tensor]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    numbers = torch.from_numpy(np.frombuffer(data, "<f4", offset=start).copy())
    header.pop("__metadata__", None)
    return {
        name: numbers[slice(*(at // 4 for at in entry["data_offsets"]))].view(entry["shape"])
        for name, entry in header.items()
    }
