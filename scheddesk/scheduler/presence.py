"""This process as a scheduler: its signs of life, its watch on the lease, and its watch on the clock."""

import os
import time
from copy import copy
from datetime import datetime

import psutil
from django.conf import settings

from checklist.actions.clock import clock_jumped
from checklist.actions.lease import beat
from checklist.actions.writing import writing
from checklist.models import Scheduler
from checklist.models.lease import BEAT_SECONDS
from scheddesk.scheduler.frozen import FrozenWriters, name_connections

TAKE_OVER_SECONDS = 6
STANDBY_BEAT_SECONDS = 1
JUMP_SECONDS = 5


class Presence:
    def __init__(self, workers: int, now: datetime) -> None:
        self.me = Scheduler(host=settings.HOST_NAME, pid=os.getpid(), workers=workers, started_at=now)
        self.active = False
        self.other_is_alive = False  # the holder has been seen to beat
        self.next_beat = 0.0
        self._offset = time.time() - time.monotonic()
        self._watched: tuple[int, datetime] | None = None
        self._silent_since = self._last_look = 0.0
        self._frozen_writers = FrozenWriters()
        name_connections()

    def keep_up(self) -> bool:
        """Beat if it is time to. Gives whether the clock has jumped."""
        offset = time.time() - time.monotonic()
        jumped = abs(offset - self._offset) > JUMP_SECONDS
        if jumped or time.monotonic() >= self.next_beat:
            if self.me.problem or not self.active:
                self._frozen_writers.cut_off()
            # A copy, because the id of a row that was never committed can be given to another scheduler.
            me = copy(self.me)
            with writing(announce=False) as now:
                active = beat(me, now, is_dead=self._is_dead)
                if jumped and active and self.active:
                    clock_jumped(offset - self._offset, now)
            self.me.pk = me.pk
            self.active, self._offset = active, offset
            self.next_beat = time.monotonic() + (BEAT_SECONDS if active else STANDBY_BEAT_SECONDS)
        return jumped

    def _is_dead(self, holder: Scheduler) -> bool:
        """Judged by watching its beats, not by their time: another host's clock may differ."""
        now, watched = time.monotonic(), self._watched
        self._watched = holder.pk, holder.seen_at
        if watched is None and holder.host == self.me.host and not _exists(holder.pid):
            return True
        self.other_is_alive = watched not in (None, self._watched)
        # While this process could not write, neither could the holder.
        if watched != self._watched or now - self._last_look > 3 * STANDBY_BEAT_SECONDS:
            self._silent_since = now
        self._last_look = now
        return now - self._silent_since >= TAKE_OVER_SECONDS


def _exists(pid: int) -> bool:
    try:
        return pid != os.getpid() and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
