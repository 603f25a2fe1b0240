"""Turns scopes into rows that hold exactly their tasks, and guards against floods."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from checklist import sql
from checklist.actions import spans
from checklist.actions.plan import plan
from checklist.errors import ConfirmNeededError, WrongStateError
from checklist.models import Task
from checklist.models.task import TaskQuerySet, in_states
from checklist.planning import find_gaps, gaps_ahead, join_gaps
from checklist.scopes import Scope
from checklist.states import State
from checklist.stored import stored_ahead, stored_behind
from checklist.times import seconds
from routines.models import Routine
from routines.timeline import timelines_of

FLOOD = 100
MOST_TASKS = 1_000_000
MOST_PLANNED_TASKS = 10_000


@dataclass(frozen=True)
class Selection:
    rows: list[int]  # ids
    routine_ids: set[int]
    count: int  # of tasks

    @classmethod
    def of(cls, *querysets: TaskQuerySet) -> "Selection":
        found = {row[0]: row for rows in querysets for row in rows.values_list("pk", "routine", "count")}
        return cls(sorted(found), {row[1] for row in found.values()}, sum(row[2] for row in found.values()))

    def batches(self) -> Iterator[TaskQuerySet]:
        return (Task.objects.filter(pk__in=ids) for ids in sql.batches(self.rows))

    def with_followers(self) -> "Selection":
        """Also the tasks that are run together with these."""
        followers = [Task.objects.filter(lead__in=ids) for ids in sql.batches(self.rows)]
        return Selection.of(*self.batches(), *followers)


def go_ahead(count: int, *, confirm: bool, dry_run: bool) -> bool:
    """Whether to open `count` tasks. A dry run undoes what its transaction has prepared."""
    if count > MOST_TASKS:
        message = _(
            "This would open %(count)s tasks, and the most at once is 1,000,000. Choose a shorter time."
        )
        raise ValidationError(message % {"count": f"{count:,}"})
    if dry_run:
        transaction.set_rollback(True)
    elif count > FLOOD and not confirm:
        raise ConfirmNeededError(count)
    return not dry_run


def select(
    scopes: Sequence[Scope],
    states: Collection[str],
    now: datetime,
    *,
    only: Q | None = None,
    backwards: bool = False,
) -> Selection:
    """The tasks in these scopes and states. One task asked for by itself must be in one of the states."""
    querysets = []
    for scope in scopes:
        if scope.start and scope.end and scope.start > scope.end:
            raise ValidationError({"to": _("The range ends before it starts.")})
        routines = Routine.objects.unarchived().filter(pk__in=scope.routine_ids)
        ids = list(routines.values_list("pk", flat=True))
        if scope.number is not None and not ids:
            raise WrongStateError(_("This routine is archived."))
        plan(ids, now)
        if State.WAITING in states and scope.start and not scope.number:
            _store_behind(list(routines.filter(planned_from__gt=scope.start)), scope, backwards)
        if State.PLANNED in states and scope.end and not scope.number:
            _store_ahead(list(routines.filter(planned_until__lte=scope.end)), scope)

        rows = Task.objects.filter(routine__in=ids)
        if scope.start:
            spans.split_at(ids, scope.start)
            rows = rows.filter(scheduled_for__gte=scope.start)
        if scope.end:
            spans.split_at(ids, scope.end.replace(microsecond=0) + timedelta(seconds=1))
            rows = rows.filter(scheduled_for__lte=scope.end)
        if scope.number is not None:
            rows = rows.filter(number=scope.number)
        querysets.append(rows.filter(in_states(states, now), only or Q()))

    selection = Selection.of(*querysets)
    if not selection.count and len(scopes) == 1 and scopes[0].number is not None:
        task = rows.first()
        state = task.state_at(now).label if task else _("not due yet")
        raise WrongStateError(_("That cannot be done to a task that is %s.") % state.lower())
    return selection


def _store_behind(routines: list[Routine], scope: Scope, backwards: bool) -> None:
    """Give rows to the scope's tasks from before the window."""
    assert scope.start
    timeline_by_id = timelines_of(routines)
    stored_by_id = stored_behind(timeline_by_id)
    for routine in routines:
        timeline, stored = timeline_by_id[routine.pk], stored_by_id[routine.pk]
        end = seconds(
            min(routine.planned_from, scope.end + timedelta(seconds=1)) if scope.end else routine.planned_from
        )
        gaps = join_gaps(find_gaps(timeline, seconds(scope.start), end, stored, backwards=backwards), stored)
        sql.insert(Task, [spans.as_row(routine.pk, gap) for gap in gaps])


def _store_ahead(routines: list[Routine], scope: Scope) -> None:
    """Give rows to the scope's planned tasks: one each, because an edit may yet keep some and drop others."""
    assert scope.end
    timeline_by_id = timelines_of(routines)
    stored_by_id = stored_ahead(timeline_by_id)
    rows = []
    for routine in routines:
        start, end = seconds(scope.start or routine.planned_until), seconds(scope.end) + 1
        gaps = gaps_ahead(routine, timeline_by_id[routine.pk], start, end, stored_by_id[routine.pk])
        rows += [
            spans.as_row(routine.pk, gap) for gap in islice(spans.one_by_one(gaps), MOST_PLANNED_TASKS + 1)
        ]
        if len(rows) > MOST_PLANNED_TASKS:
            raise ValidationError(
                _(
                    "At most 10,000 tasks can be changed ahead of their time. Pause or edit the routine instead."
                )
            )
    sql.insert(Task, rows)
