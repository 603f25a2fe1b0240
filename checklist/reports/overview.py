"""Routines at a glance: their next tasks and their last runs."""

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import OuterRef, Subquery

from checklist.models import Run, Task
from checklist.models.task import in_states
from checklist.reports.tasks import list_tasks, next_tasks
from checklist.states import State
from routines.models import Routine


def last_runs(routines: Collection[Routine]) -> dict[int, Run]:
    """By routine id, with their tasks."""
    latest = Run.objects.filter(routine=OuterRef("pk")).order_by("-id").values("id")[:1]
    ids = (
        Routine.objects.filter(pk__in=[routine.pk for routine in routines])
        .order_by()
        .values(run=Subquery(latest))
    )
    return {run.routine_id: run for run in Run.objects.filter(pk__in=ids).select_related("task")}


def first_to_come(routines: Collection[Routine], now: datetime) -> dict[int, Task]:
    """By routine id, the task that will start next, whether it is moved, extra or untouched."""
    paused = {routine.pk for routine in routines if routine.paused}
    found = next_tasks([routine for routine in routines if not routine.paused], now)
    for task in Task.objects.open().filter(in_states([State.PLANNED], now), routine__in=routines):
        will_start = task.requested or task.routine_id not in paused
        if will_start and task.run_at <= found.get(task.routine_id, task).run_at:
            found[task.routine_id] = task
    return found


def coming_tasks(routine: Routine, now: datetime, limit: int) -> list[Task]:
    """Its next tasks after `now`, with those that were cancelled or done ahead of their time."""
    far = now + timedelta(days=366 * 60)
    tasks = list_tasks(
        now, routine_ids=[routine.pk], start=now + timedelta(microseconds=1), end=far, page=limit
    )
    return list(islice(tasks, limit))


def recent_runs(routine: Routine, limit: int) -> list[Run]:
    """Those that have ended, oldest first."""
    return list(routine.runs.exclude(finished_at=None).order_by("-id")[:limit])[::-1]
