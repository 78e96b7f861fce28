"""Pretrained models, from Hugging Face or a folder."""

import shutil

from rejoinder.errors import UserError


class UnavailableError(UserError):
    """A model cannot be had here, though another system might answer."""


def chosen_device(device: str) -> str:
    """For "auto", or a device as torch names it.

    Asking torch costs seconds, so it is asked only on a machine that has NVIDIA's driver.
    """
    if device == "cpu" or (device == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    from rejoinder.devices.world import pick_device

    found = pick_device(device.partition(":")[0]).type
    return found if device == "auto" else device
