"""Which type the matrix products take."""

from collections.abc import Collection
from functools import cache

import torch

from rejoinder.config.setting_types import Precision
from rejoinder.errors import UserError
from rejoinder.progress import warn

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
FIRST_CUDNN_WITH_BF16_LSTM = 9_13_00


def pick_precision(
    name: Precision, device: torch.device, refused: Collection[Precision] = ()
) -> Precision:
    """`refused` holds the lower precisions that a model cannot run in."""
    if name in refused:
        raise UserError(
            f"This model overflows in {name}. Set train.precision=auto, which avoids it."
        )
    if name != "auto":
        return name
    lowest = _lowest_native(device)
    return "fp32" if lowest in refused else lowest


@cache  # so that it warns once
def check_lstm_kernels(device: str, dtype: torch.dtype) -> None:
    """Without a word, torch runs an LSTM a step at a time where cuDNN does not take its type."""
    is_bf16_on_gpu = (device, dtype) == ("cuda", torch.bfloat16)
    if is_bf16_on_gpu and (torch.backends.cudnn.version() or 0) < FIRST_CUDNN_WITH_BF16_LSTM:
        warn(
            "This torch's cuDNN is older than 9.13, and has no LSTM in bf16, so training will be "
            "slow. Set train.precision=fp16, or install a build of torch for a newer CUDA."
        )


def _lowest_native(device: torch.device) -> Precision:
    """The lowest precision that the device has units for. An emulated one is slower than fp32."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"
