"""Routines that come `after` others: what a task waits for, and what was built on it."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from checklist.models import Task
from checklist.models.task import TaskQuerySet, unindexed
from checklist.scopes import Scope
from checklist.states import DONE, State
from checklist.times import moment, seconds
from routines.models import Routine
from routines.timeline import timeline_of


@dataclass(frozen=True)
class Input:
    """Another routine's task that is not done."""

    routine: Routine
    scheduled_for: datetime
    cancelled: bool


def missing_input(task: Task, end: datetime, after: list[int], window_start: datetime) -> Input | None:
    """What holds back a task whose inputs are scheduled after its previous task and up to `end`. Open ones first.

    Before the window an input counts only if a person has asked for both: the two are being done again, in order.
    """
    if task.previous_for is None:
        return None
    since = moment(seconds(task.previous_for) + 1)
    start = max(window_start, since)
    earliest = since if task.requested else start
    found = []
    for routine in Routine.objects.filter(pk__in=after):
        rows = routine.tasks.filter(number=0).exclude(state__in=DONE)
        if task.go_ahead:
            rows = rows.exclude(state=State.CANCELLED)
        spans = rows.filter(span__isnull=False, last_for__gte=earliest)
        across = [row for row in spans if row.scheduled_for < earliest]
        for row in [*across, *rows.filter(scheduled_for__range=(earliest, end))]:
            if part := row.within(earliest if row.requested and not row.is_settled else start, end):
                found.append(Input(routine, part.scheduled_for, row.state == State.CANCELLED))
        # Its tasks may not be in the books yet: it is paused, or the waiting task was moved ahead of them.
        if not routine.archived_at and routine.planned_until <= end:
            first = seconds(max(start, routine.planned_until))
            touched = set(
                routine.tasks.filter(scheduled_for__gte=moment(first), number=0).values_list("scheduled_for")
            )
            coming = (
                moment(at) for _, part in timeline_of(routine).ranges(first, seconds(end) + 1) for at in part
            )
            if at := next((at for at in coming if (at,) not in touched), None):
                found.append(Input(routine, at, False))
    return min(found, key=lambda item: (item.cancelled, item.scheduled_for), default=None)


def dependents_by_input() -> dict[int, list[Routine]]:
    """By routine id, the routines that come after it."""
    dependents = defaultdict(list)
    for routine in Routine.objects.unarchived().exclude(latest__after=[]).select_related("latest"):
        for input_id in routine.version.after:
            dependents[input_id].append(routine)
    return dependents


def built_on(tasks: TaskQuerySet) -> list[Scope]:
    """The successes of other routines that waited for any of these tasks."""
    dependents = dependents_by_input()
    inputs = defaultdict(list)
    for row in tasks.filter(routine__in=dependents, number=0):
        inputs[row.routine_id].append(row)
    scopes = []
    for input_id, rows in inputs.items():
        times = sorted(instant for row in rows for instant in row.times)
        for routine in dependents[input_id]:
            overlapping = Q(last_for__gte=moment(times[0]), previous_for__lt=moment(times[-1]))
            succeeded = unindexed(Q(state=State.SUCCEEDED))
            successes = routine.tasks.filter(overlapping, succeeded, number=0).order_by("scheduled_for")
            scopes += _stretches([task for row in successes for task in row.singly()], times)
    return scopes


def _stretches(tasks: list[Task], inputs: list[int]) -> list[Scope]:
    """Scopes for the tasks, which are in order, that have one of `inputs` since their previous task."""
    stretches: list[list[Task]] = []
    index = 0
    for task in tasks:
        assert task.previous_for
        while index < len(inputs) and inputs[index] <= seconds(task.previous_for):
            index += 1
        if index < len(inputs) and inputs[index] <= seconds(task.scheduled_for):
            if stretches and stretches[-1][-1].scheduled_for == task.previous_for:
                stretches[-1].append(task)
            else:
                stretches.append([task])
    return [
        Scope(
            routine_ids=(first.routine_id,),
            start=first.scheduled_for,
            end=(rest or [first])[-1].scheduled_for,
        )
        for first, *rest in stretches
    ]
