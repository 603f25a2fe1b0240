"""The outer loop, which alone owns the clock and the signals."""

import logging
import signal
import time
from contextlib import suppress
from types import FrameType

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from checklist import reservations
from checklist.claims import RunReport
from checklist.engine.finish import finish_runs
from checklist.engine.lease import leave
from checklist.engine.reserve import AHEAD_SECONDS
from checklist.models import EventKind, Run
from checklist.writing import log, writing
from routines.dispatch import Outcome, Result, registry
from routines.phrases import as_phrases, phrase
from scheddesk.hotfolder.watcher import HotFolderWatcher
from scheddesk.scheduler.changes import POLL_SECONDS, DatabaseChanges
from scheddesk.scheduler.file_triggers import FileTriggers
from scheddesk.scheduler.heartbeat import Heartbeat
from scheddesk.scheduler.housekeeping import Housekeeping, keep_house_once
from scheddesk.scheduler.orphaned_runs import OrphanedRuns
from scheddesk.scheduler.tick import Ticked, tick
from scheddesk.scheduler.workers import GRACE_SECONDS, Workers

logger = logging.getLogger(__name__)

RESERVED_SECONDS = 0.25  # a reserved run that has not begun by then is put back
RESERVED_POLL_SECONDS = 0.002
WRITERS_TURN_SECONDS = 0.5  # for which nothing is reserved once a writer has asked

STOPPED = Result(outcome=Outcome.UNKNOWN, message=phrase("Stopped with the scheduler, outcome unknown."))


class Loop:
    def __init__(self, *, workers: int, once: bool = False, wait: bool = True) -> None:
        self.launched_at = timezone.now()
        self.once = once
        self.workers = Workers(workers, wait_for_detached=wait)
        self.heartbeat = Heartbeat(workers, self.launched_at)
        self.orphaned_runs = OrphanedRuns(self.heartbeat.me)
        self.changes = DatabaseChanges()
        self.housekeeping = Housekeeping()
        self.hot_folder = HotFolderWatcher(once=once)
        self.file_triggers = FileTriggers(once=once)
        self.signals = 0
        self._signals_told = 0
        self._give_up_at: float | None = None
        self._role = ""
        self._reserve_from = 0.0
        self._has_recovered = False  # since it last took the lease

    @as_phrases()
    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        while True:
            self._heed_signals()
            try:
                ticked = self._run_tick()
                if self._is_over(ticked):
                    break
                self._sleep(ticked)
            except Exception as error:  # whatever it is, the reports are kept and the tick is tried again
                if self._give_up_at or (self.signals and self.workers.idle):
                    break
                if self.once and self.workers.idle:
                    raise  # cron starts another, and they must not pile up
                self._note_problem(error)
                time.sleep(1)
        self._close()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self.signals += 1

    def _heed_signals(self) -> None:
        if self.signals == self._signals_told:
            return
        self._signals_told = self.signals
        if self.signals == 1 and not self.workers.idle:
            logger.info("Letting running tasks finish. Signal again to stop them.")
        elif self.signals > 1 and self._give_up_at is None:
            logger.info("Stopping running tasks.")
            self._give_up_at = time.monotonic() + GRACE_SECONDS
            self.workers.stop_all()

    def _run_tick(self) -> Ticked:
        workers, heartbeat = self.workers, self.heartbeat
        beating = time.monotonic() >= heartbeat.next_beat
        jumped = heartbeat.keep_up()
        self.hot_folder.set_running(heartbeat.active)
        self.file_triggers.set_running(heartbeat.active and not self.signals)
        if beating:
            self.orphaned_runs.collect(active=heartbeat.active)
            registry.current()  # so that a slow plugin is not loaded inside a tick, which is the only writer
        self.changes.seen()
        workers.collect()
        if heartbeat.active and not self._has_recovered:
            workers.reports += workers.journal.recover()
        self._has_recovered = heartbeat.active
        began = time.monotonic()
        ticked = tick(
            heartbeat.me,
            reports=workers.reports,
            with_workers=workers.with_workers,
            still_alive=workers.still_alive,
            free=0 if self.signals else workers.free,
            to_machines=not self.signals,
            run_times=workers.run_times if began >= self._reserve_from else None,
            plan_until=self.launched_at if self.once else None,
            believed_until=heartbeat.believed_until,
            before_commit=workers.note_claims,
        )
        workers.reports = []
        workers.journal.tidy(workers.with_workers)
        try:
            workers.start(ticked.claims, ticked.reserved, began)
            if ticked.active:
                workers.keep_only(ticked.running)
            if ticked.reserved:
                self._wait_for_reserved()
        finally:
            workers.take_back()  # so a tick never finds a run that is still reserved
        if ticked.asked_not_to_reserve:
            self._reserve_from = time.monotonic() + WRITERS_TURN_SECONDS
            # SQLite has no queue of writers, so without a pause the next tick could get in first.
            time.sleep(3 * reservations.POLL_SECONDS)
        heartbeat.active = ticked.active
        self.housekeeping.set_running(ticked.active and not self.once, restart=jumped)
        self._tell_role(ticked)
        if heartbeat.me.problem:
            self._note_recovery()
        return ticked

    def _wait_for_reserved(self) -> None:
        """Until they have all begun. A writer who waits for that does so for no longer than they should take."""
        began = time.monotonic()
        while not self.workers.wait_until_all_begun(RESERVED_POLL_SECONDS):
            waited = time.monotonic() - began
            if self.signals or waited > RESERVED_SECONDS:
                return
            if waited > AHEAD_SECONDS and self.changes.seen():
                self.workers.news.set()  # the change is for the next tick too
                if reservations.is_asked_to_stop():
                    return

    def _tell_role(self, ticked: Ticked) -> None:
        role = "Scheduler running." if ticked.active else "Another scheduler is active. Standing by."
        if ticked.paused:
            role += " It is paused, and starts nothing until an admin resumes it."
        if ticked.held:
            role += " The clock jumped ahead: nothing starts until it is put back or an admin confirms it."
        if role != self._role:
            self._role = role
            logger.info(role)

    def _is_over(self, ticked: Ticked) -> bool:
        if self._give_up_at and time.monotonic() > self._give_up_at:
            return True
        if not (self.signals or self.once) or not self.workers.idle:
            return False
        if self.signals:
            return True
        if not ticked.active:
            return self.heartbeat.other_is_alive
        return ticked.next_at is None or ticked.next_at > time.time()

    def _sleep(self, ticked: Ticked) -> None:
        """Until the next due time or beat, a worker's news, a signal, or a change by another process."""
        wake_at = self.heartbeat.next_beat
        if ticked.next_at is not None:
            wake_at = min(wake_at, time.monotonic() + ticked.next_at - time.time())
        while (left := wake_at - time.monotonic()) > 0 and self.signals == self._signals_told:
            if self.workers.news.wait(min(left, POLL_SECONDS)) or (self.changes.seen() and ticked.active):
                return

    def _note_problem(self, error: Exception) -> None:
        problem = " ".join(f"{type(error).__name__}: {error}".split())
        if problem != self.heartbeat.me.problem:
            expected = isinstance(error, DatabaseError | InterfaceError | OSError)
            logger.error("The scheduler cannot work, and keeps trying. %s", problem, exc_info=not expected)
        self.heartbeat.me.problem = problem
        with suppress(DatabaseError, InterfaceError):
            connection.close()

    def _note_recovery(self) -> None:
        with writing(announce=False) as now:
            log(
                EventKind.SCHEDULER,
                phrase("Working again after: %(problem)s", problem=self.heartbeat.me.problem),
                now=now,
            )
        logger.info("The scheduler is working again.")
        self.heartbeat.me.problem = ""

    def _close(self) -> None:
        """Account for the runs that workers still have, then hand the lease on."""
        self.housekeeping.set_running(False)
        self.hot_folder.set_running(False)
        self.file_triggers.set_running(False)
        self.workers.collect()
        # A command is picked up by the next scheduler, and a callback needs none.
        left_open = Run.objects.filter(pk__in=self.workers.left_open, detached=False, awaits_callback=False)
        cut_off = self.workers.on_threads
        try:
            with writing() as now:
                finish_runs(self.workers.reports, now)
                if self._give_up_at:
                    cut_off += left_open.values_list("pk", flat=True)
                else:
                    left_open.update(awaits_callback=True)  # it stays open until its deadline
                finish_runs([RunReport(run_id=run_id, result=STOPPED) for run_id in cut_off], now)
            self.workers.journal.close()
            if self.once and self.heartbeat.active and not self.signals:
                keep_house_once()
            leave(self.heartbeat.me)
        except (DatabaseError, InterfaceError) as error:
            logger.error("The scheduler stops without recording it: %s", error)
