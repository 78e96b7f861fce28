"""The system `generic`."""

from typing import Any

from rejoinder.config.settings import Settings
from rejoinder.records import Reply
from rejoinder.systems.system import Request, System


class Generic(System):
    """One fixed reply, which shows how much of a score comes free."""

    served = False
    rated = False  # a rater would know it by the second thread

    def reply(self, request: Request) -> Reply:
        return Reply(self.name, self.resources.config.reply)

    @classmethod
    def fingerprint_settings(cls, settings: Settings) -> dict[str, Any]:
        return {}
