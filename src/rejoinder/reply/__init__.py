"""Replies to a new opinion. These names are the public Python API."""

from rejoinder.errors import UserError
from rejoinder.reply.debate import Turn
from rejoinder.reply.replier import Replier
from rejoinder.reply.result import Passage, Reply, Sentence

__all__ = ["Passage", "Replier", "Reply", "Sentence", "Turn", "UserError"]
