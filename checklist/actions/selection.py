"""Turns scopes into rows that hold exactly their tasks, and guards against floods."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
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
from checklist.models.task import TaskQuerySet, in_states, unindexed
from checklist.planning import find_gaps, gaps_ahead, join_gaps
from checklist.scopes import Scope
from checklist.states import SETTLED, State
from checklist.stored import stored_ahead, stored_before
from checklist.times import moment, seconds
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
    backfill: bool = False,
    archived_too: bool = False,
) -> Selection:
    """The tasks in these scopes and states. One task asked for by itself must be in one of the states.

    `only` filters rows, so it leaves out the tasks that have none, unless they are wanted for a `backfill`.
    """
    querysets = []
    for scope in scopes:
        if scope.start and scope.end and scope.start > scope.end:
            raise ValidationError({"to": _("The range ends before it starts.")})
        ids = list(scope.routine_ids)
        plan(ids, now)
        named = list(Routine.objects.filter(pk__in=ids))
        routines = [routine for routine in named if not routine.archived_at]
        if len(routines) < len(named) and not archived_too:
            raise WrongStateError(_("“%s” is archived.") % next(each for each in named if each.archived_at))
        if not scope.number and (only is None or backfill):
            if State.WAITING in states and scope.start:
                _store_behind(routines, scope, now, backwards=backfill)
            if State.PLANNED in states and scope.end:
                _store_ahead([each for each in routines if each.planned_until <= scope.end], scope)
        # Only after the clock was set back can a span be partly due.
        if ahead := [each.pk for each in routines if seconds(each.planned_until) > seconds(now) + 1]:
            spans.split_after(ahead, now)

        rows = Task.objects.filter(routine__in=ids)
        if scope.start:
            spans.split_at(ids, scope.start)
            rows = rows.filter(scheduled_for__gte=scope.start)
        if scope.end:
            spans.split_after(ids, scope.end)
            rows = rows.filter(scheduled_for__lte=scope.end)
        if scope.number is not None:
            rows = rows.filter(number=scope.number)
        # Open tasks have a small index of their own, which spares reading the routines' whole histories.
        wanted = in_states(states, now)
        found = rows.filter(unindexed(wanted)) if set(states) & set(SETTLED) else rows.open().filter(wanted)
        querysets.append(found.filter(only or Q()))

    selection = Selection.of(*querysets)
    if not selection.count and len(scopes) == 1 and scopes[0].number is not None:
        task = rows.first()
        state = task.state_at(now).label if task else _("not due yet")
        raise WrongStateError(_("That cannot be done to a task that is %s.") % state.lower())
    return selection


def _store_behind(routines: list[Routine], scope: Scope, now: datetime, *, backwards: bool) -> None:
    """Give rows to the scope's tasks from before the window and, going `backwards`, before the first run."""
    assert scope.start
    start, stop = seconds(scope.start), seconds(min(scope.end or now, now)) + 1
    routines = [routine for routine in routines if backwards or routine.planned_from > scope.start]
    timeline_by_id = timelines_of(routines)
    for routine in routines:
        timeline, end = timeline_by_id[routine.pk], seconds(routine.planned_from)
        if backwards:  # the first run may be later than the day that the routine was saved
            end = max([end, *(segment.end for segment in timeline.prelude)])
        if (end := min(end, stop)) > start:
            stored = stored_before(routine.pk, end)
            gaps = join_gaps(find_gaps(timeline, start, end, stored, backwards=backwards), stored)
            sql.insert(Task, [spans.as_row(routine.pk, gap) for gap in gaps])
            if end > seconds(routine.planned_until):
                Routine.objects.filter(pk=routine.pk).update(planned_until=moment(end))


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
