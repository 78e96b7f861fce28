"""The systems of Hua and Wang (2018)."""

from rejoinder.records import Reply
from rejoinder.systems.networks import NetworkSystem
from rejoinder.systems.system import Request


class Seq2seqSystem(NetworkSystem):
    """A network that writes without a plan, and cites every passage that it read."""

    served = False  # with no plan, it could keep to no pin or style
    note = "Written by a model. The sources are what it read, and need not back what it says."

    def reply(self, request: Request) -> Reply:
        return self.decode_one(request)
