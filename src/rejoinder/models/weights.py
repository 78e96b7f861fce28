"""A safetensors file, on a disk or in S3."""

from collections.abc import Mapping

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from rejoinder.store.paths import AnyPath, replacing


def save_weights(path: AnyPath, tensors: Mapping[str, Tensor]) -> None:
    # cuDNN and DeepSpeed keep many weights in one buffer, and the format wants each on its own.
    apart = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    with replacing(path) as draft:
        draft.write_bytes(save(apart))


def load_weights(path: AnyPath) -> dict[str, Tensor]:
    try:
        return load(path.read_bytes())
    except SafetensorError as error:
        raise ValueError(f"{path.name}: {error}") from error
