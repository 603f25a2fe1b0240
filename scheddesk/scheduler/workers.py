"""The threads that carry runs out. Only the scheduler's own thread calls these methods."""

import logging
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Collection

from checklist.claims import Claim, Report
from checklist.models import Run
from checklist.models.lease import BEAT_SECONDS
from checklist.states import RunState
from routines.dispatch import Outcome, Result
from scheddesk.scheduler.detached import follow
from scheddesk.scheduler.execute import carry_out
from scheddesk.scheduler.job import Job

logger = logging.getLogger(__name__)

# How long a module that was asked to stop still keeps its routine's next task and its locks waiting.
GRACE_SECONDS = 10


class Workers:
    def __init__(self, size: int, *, wait_for_detached: bool = True) -> None:
        self.size = size
        self.news = threading.Event()
        self.reports: list[Report] = []  # until a tick has committed them
        self._wait_for_detached = wait_for_detached
        self._inbox: deque[Report | int] = deque()  # a run id says that its thread is free again
        self._jobs: queue.SimpleQueue[tuple[Job, float]] = queue.SimpleQueue()
        self._threads = 0
        self._working: dict[int, Job] = {}
        self._heard: set[int] = set()
        self._asked_to_stop: dict[int, float] = {}
        # A module may complete later from a thread of its own. Once it has let go of the job, it cannot.
        self._left_open: dict[int, weakref.ref[Job]] = {}

    def collect(self) -> None:
        self.news.clear()
        while self._inbox:
            item = self._inbox.popleft()
            if isinstance(item, Report):
                self.reports.append(item)
                if item.run_id in self._working:
                    self._heard.add(item.run_id)
                continue
            job = self._working.pop(item)
            self._asked_to_stop.pop(item, None)
            if item in self._heard:
                self._heard.remove(item)
            else:
                self._left_open[item] = weakref.ref(job)
                if not job.claim.detached:
                    self.reports.append(Report(run_id=item, used=job.used, awaits_callback=job.gave_callback))

    @property
    def free(self) -> int:
        """A thread that was asked to stop is replaced at once: it may never come back."""
        replaced = sum(not self._working[run_id].claim.detached for run_id in self._asked_to_stop)
        return max(0, self.size - len(self._working) + replaced)

    @property
    def in_hand(self) -> set[int]:
        given_up = time.monotonic() - GRACE_SECONDS
        lost = {
            run_id
            for run_id, since in self._asked_to_stop.items()
            if since < given_up and not self._working[run_id].claim.detached
        }
        return {*self._working, *self._left_open} - lost

    @property
    def lingering(self) -> set[int]:
        return {job.claim.task_pk for job in self._working.values()}

    @property
    def idle(self) -> bool:
        """Nothing in this process is still expected to report."""
        if self._inbox or self.reports or self.in_hand & self._working.keys():
            return False
        jobs = (ref() for ref in self._left_open.values())
        return not any(job and not (job.gave_callback or job.claim.detached) for job in jobs)

    @property
    def left_open(self) -> list[int]:
        return list(self._left_open)

    @property
    def on_threads(self) -> list[int]:
        """The runs that would be cut off if the process ended now."""
        return [run_id for run_id, job in self._working.items() if not (job.claim.detached or job.reported)]

    def start(self, claim: Claim, claimed_at: float) -> None:
        """`claimed_at` is the monotonic time before the tick that recorded it."""
        job = self._working[claim.run_id] = Job(claim=claim, send=self._send)
        if self._threads < len(self._working):
            self._threads += 1
            threading.Thread(target=self._work, name=f"worker-{self._threads}", daemon=True).start()
        self._jobs.put((job, claimed_at))

    def keep_only(self, running: Collection[int]) -> None:
        """Ask every run that is not among `running` to stop."""
        for run_id, job in self._working.items():
            if run_id not in running and not job.reported and run_id not in self._asked_to_stop:
                job.stop.set()
                self._asked_to_stop[run_id] = time.monotonic()
        for run_id in [run_id for run_id in self._left_open if run_id not in running]:
            if open_job := self._left_open.pop(run_id)():
                open_job.stop.set()
            self.news.set()  # the next tick sees that it is no longer in hand

    def stop_all(self) -> None:
        for job in [*self._working.values(), *(ref() for ref in self._left_open.values())]:
            if job and not (job.claim.run_id in self._left_open and job.gave_callback):
                job.stop.set()

    def _send(self, item: Report | int) -> None:
        self._inbox.append(item)
        self.news.set()

    def _work(self) -> None:
        while True:
            # In a call of its own, so that the thread does not keep the job alive while it waits for the next.
            self._send(self._do(*self._jobs.get()))

    def _do(self, job: Job, claimed_at: float) -> int:
        try:
            if job.claim.detached:
                follow(job, wait=self._wait_for_detached)
            elif time.monotonic() - claimed_at < BEAT_SECONDS or _still_mine(job.claim):
                carry_out(job)
            else:
                job.report(
                    Result(outcome=Outcome.UNKNOWN, message="Not started: another scheduler took over.")
                )
        except Exception as error:
            logger.exception("Run %s of “%s” broke its worker.", job.claim.run_id, job.claim.routine)
            job.report(Result(outcome=Outcome.UNKNOWN, message=f"Interrupted, outcome unknown: {error}"))
        return job.claim.run_id


def _still_mine(claim: Claim) -> bool:
    """A scheduler that was frozen between recording a run and starting it may have lost the lease meanwhile."""
    return Run.objects.filter(pk=claim.run_id, state=RunState.RUNNING).exists()
