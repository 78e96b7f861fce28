"""Models from Hugging Face or a folder, which need the extra `pretrained`."""

from importlib.util import find_spec

from rejoinder.errors import UserError


class UnavailableError(UserError):
    """A model cannot be had here, though another system might answer."""


def is_installed() -> bool:
    return find_spec("transformers") is not None
