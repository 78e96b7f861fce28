"""Replies to a new opinion. These names are the public Python API."""

from rejoinder.errors import UserError
from rejoinder.reply.debate import Turn
from rejoinder.reply.indexing import index
from rejoinder.reply.replier import Replier
from rejoinder.reply.result import Passage, Reply, Sentence
from rejoinder.retrieve.indexing.report import FileOutcome, IndexReport

__all__ = [
    "FileOutcome",
    "IndexReport",
    "Passage",
    "Replier",
    "Reply",
    "Sentence",
    "Turn",
    "UserError",
    "index",
]
