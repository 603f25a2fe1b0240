"""A claim in a worker's hands."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from checklist.claims import Claim, Report
from routines.dispatch import Result


@dataclass(kw_only=True, eq=False)
class Job:
    claim: Claim
    send: Callable[[Report], None]  # safe from any thread, at any time
    stop: threading.Event = field(default_factory=threading.Event)
    used: dict[str, Any] = field(default_factory=dict)
    gave_callback: bool = False  # the module has read its callback URL
    reported: bool = False

    def report(self, result: Result) -> None:
        self.reported = True
        self.send(Report(run_id=self.claim.run_id, result=result, used=dict(self.used)))
