"""Which type the matrix products take."""

import torch

from rejoinder.config.settings import Precision

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def pick_precision(name: Precision, device: torch.device) -> Precision:
    """`auto` is the lowest that the device has units for. Emulated, bf16 is far slower."""
    if name != "auto":
        return name
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
