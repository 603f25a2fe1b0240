"""The one transaction that every change to the books goes through."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from checklist.models import Event, EventKind, Task
from routines.models import Routine

CHANNEL = "scheddesk"
LONGEST_MESSAGE = 2000

# Threads of one process queue here, which is quicker and fairer than SQLite's sleeping busy handler.
_turn = threading.RLock()


@contextmanager
def writing(now: datetime | None = None, *, announce: bool = True) -> Iterator[datetime]:
    """Be the only writer, and give the time at which that began unless `now` says otherwise.

    SQLite has one writer anyway. PostgreSQL is made to, so that the same code is right on both, and it is asked
    to wake the scheduler, which on SQLite sees the change by itself.
    """
    with _turn, transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                notify = f", pg_notify('{CHANNEL}', '')" if announce else ""
                cursor.execute(f"SELECT pg_advisory_xact_lock(hashtext('{CHANNEL}')){notify}")
        yield now or timezone.now()


def storable(message: str, longest: int = LONGEST_MESSAGE) -> str:
    """A message from outside, cut to size and without the characters that a database refuses."""
    text = message if len(message) <= longest else message[: longest - 1] + "…"
    return text.replace("\0", "").encode(errors="replace").decode()


def log(
    kind: EventKind,
    message: str = "",
    *,
    now: datetime,
    by: str | None = None,
    routine: Routine | None = None,
    task: Task | None = None,
    details: dict[str, Any] | None = None,
) -> Event:
    return Event.objects.create(
        at=now,
        kind=kind,
        actor=by,
        routine_id=task.routine_id if task else routine and routine.pk,
        scheduled_for=task and task.scheduled_for,
        number=task.number if task else 0,
        message=storable(message),
        details=details,
    )


@contextmanager
def changing_settings(message: str, *, by: str | None) -> Iterator[datetime]:
    """Make an admin's change and its line in the Event Log, both or neither."""
    with writing() as now:
        yield now
        log(EventKind.SETTINGS_CHANGED, message, now=now, by=by)
        # A changed chain may no longer need what its routines wait for.
        Routine.objects.filter(blocked_by__isnull=False).update(blocked_by=None)
