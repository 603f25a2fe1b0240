"""Keeps a scheduler running beside the web server."""

import logging
import os
import subprocess
import sys
import time
from contextlib import suppress

from django.conf import settings

from scheddesk.runner.system import OWN_GROUP

log = logging.getLogger(__name__)

FIRST_DELAY = 0.25
LONGEST_DELAY = 30.0  # also how long a scheduler must live for its death to count as a first one again


class Supervisor:
    """The scheduler is in a process group of its own, so a Ctrl-C reaches it once: through `ask_to_stop`."""

    def __init__(self) -> None:
        self.process: subprocess.Popen[bytes] | None = None
        self.stopping = False
        self.delay = 0.0
        self.start_at = time.monotonic()

    def tend(self) -> None:
        """Notice that the scheduler has exited, and start another when that is due."""
        now = time.monotonic()
        if self.process and (status := self.process.poll()) is not None:
            self.release()
            if not self.stopping:
                doubled = min(max(self.delay * 2, FIRST_DELAY), LONGEST_DELAY)
                self.delay = doubled if now - self.start_at < LONGEST_DELAY else FIRST_DELAY
                self.start_at = now + self.delay
                log.error("The scheduler ended with status %s. Starting another in %g s.", status, self.delay)
        if not self.process and not self.stopping and now >= self.start_at:
            self.start_at = now
            try:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "scheddesk.server.supervised", "runscheduler"],
                    stdin=subprocess.PIPE,
                    bufsize=0,
                    env=os.environ | {"SCHEDDESK_HOME": str(settings.HOME)},
                    **OWN_GROUP,
                )
            except OSError as error:
                self.start_at = now + LONGEST_DELAY
                log.error("Cannot start the scheduler: %s. Trying again in %g s.", error, LONGEST_DELAY)

    def ask_to_stop(self) -> None:
        """The first time, running tasks may finish. The second time, they are stopped."""
        self.stopping = True
        if self.process and self.process.stdin:
            with suppress(OSError):  # it has just ended
                self.process.stdin.write(b"!")

    def release(self) -> None:
        """Close the pipe, which a scheduler that is still alive takes as the end of `serve`."""
        if self.process and self.process.stdin:
            self.process.stdin.close()
        self.process = None
