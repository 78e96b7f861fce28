"""Which type the matrix products take."""

from collections.abc import Collection

import torch

from rejoinder.config.setting_types import Precision
from rejoinder.errors import UserError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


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


def _lowest_native(device: torch.device) -> Precision:
    """The lowest precision that the device has units for. An emulated one is slower than fp32."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    return "bf16" if torch.cpu.get_capabilities().get("avx512_bf16") else "fp32"
