"""When routines last ran and will next run, for many at once."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Min, OuterRef, Q, Subquery

from checklist.models import Run, Task
from checklist.reports.tasks import next_tasks
from checklist.states import QUEUED
from checklist.stored import stored_ahead
from routines.models import Routine


def last_runs(routines: Collection[Routine]) -> dict[int, datetime | None]:
    """By routine id: when its latest run started."""
    latest = Run.objects.filter(routine=OuterRef("pk")).order_by("-pk").values("started_at")[:1]
    rows = Routine.objects.filter(pk__in=[routine.pk for routine in routines]).order_by()
    return dict(rows.values_list("pk", Subquery(latest)))


def next_runs(routines: Collection[Routine], now: datetime) -> dict[int, datetime]:
    """By routine id: when its next task will start, be that a scheduled, moved or extra one."""
    going = [routine for routine in routines if routine.next_due_at and not routine.paused]
    touched = stored_ahead([routine.pk for routine in going])
    found = {each.pk: each.next_due_at for each in going if each.next_due_at and each.next_due_at > now}
    found = {pk: at for pk, at in found.items() if not touched[pk]}
    # Only the rest need their schedules read.
    rest = next_tasks([routine for routine in going if routine.pk not in found], now)
    found |= {pk: task.run_at for pk, task in rest.items()}
    stored = Task.objects.filter(
        Q(routine__paused_at=None) | Q(requested=True),
        routine__in=[routine.pk for routine in routines],
        state__in=QUEUED,
        run_at__gt=now,
    )
    for pk, at in stored.values_list("routine").annotate(Min("run_at")):
        found[pk] = min(at, found.get(pk, at))
    return found
