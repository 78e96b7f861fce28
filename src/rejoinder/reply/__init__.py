"""Replies to a new opinion. These names are the public Python API."""

from rejoinder.errors import UserError
from rejoinder.records import Debate, Passage, Reply, Sentence, Turn
from rejoinder.reply.indexing import index
from rejoinder.reply.replier import Replier
from rejoinder.retrieve.indexing.report import FileOutcome, IndexReport
from rejoinder.retrieve.retriever import Hit, Retriever
from rejoinder.systems.evidence.listing import Evidence, EvidenceItem
from rejoinder.systems.system import DeclinedError, Request, System

__all__ = [
    "Debate",
    "DeclinedError",
    "Evidence",
    "EvidenceItem",
    "FileOutcome",
    "Hit",
    "IndexReport",
    "Passage",
    "Replier",
    "Reply",
    "Request",
    "Retriever",
    "Sentence",
    "System",
    "Turn",
    "UserError",
    "index",
]
