"""Pretrained models, from Hugging Face or a folder."""

from rejoinder.errors import UserError


class UnavailableError(UserError):
    """A model cannot be had here, though another system might answer."""
