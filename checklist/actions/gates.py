"""What can keep a due task from starting: other routines' tasks, locks, pools and chains."""

import json
from datetime import datetime

from checklist import sql
from checklist.actions.selection import Selection
from checklist.actions.settle import log_each
from checklist.actions.start import Start
from checklist.dependents import missing_input
from checklist.limits import Limits, Need, needs_of
from checklist.models import EventKind, Hold, Task
from checklist.states import Flag
from checklist.steps import Position, needs_at
from routines.chains import CHAIN_MODULE, BrokenChainError, MissingChainError
from routines.models import Routine


def unblock(limits: Limits) -> bool:
    """Put routines whose limit has room back in the queue. Gives whether there were any."""
    keys = sql.select("SELECT DISTINCT blocked_by FROM routines_routine WHERE blocked_by IS NOT NULL")
    needs = [Need.from_key(row.blocked_by) for row in keys]
    # Those who want a lock to themselves go first, or a stream of sharers would keep them out for ever.
    limits.wanted_exclusively = {need.hold for need in needs if not need.shared}
    freed = [need.key for need in needs if limits.has_room(need)]
    if freed:
        Routine.objects.filter(blocked_by__in=freed).update(blocked_by=None)
    return bool(freed)


def waits_for_input(
    task: Task, end: datetime, after: list[int], window_start: datetime, now: datetime
) -> bool:
    """If another routine's task is not done, set `task` aside until that routine's tasks change."""
    missing = missing_input(after, task.previous_for, end, window_start, go_ahead=task.go_ahead)
    if missing:
        flag = Flag.INPUT_CANCELLED if missing.cancelled else None
        Task.objects.filter(pk=task.pk).update(waits_for=missing.routine, flag=flag)
        if flag:
            message = f"A task of “{missing.routine}” that it waits for was cancelled."
            log_each(Selection([task.pk], {task.routine_id}, 1), EventKind.HELD, message, now=now, by=None)
    return missing is not None


def take_limits(start: Start, limits: Limits) -> Need | None:
    """Take all that the task needs or, taking nothing, give what it lacks. For a chain, turn `start` to its step."""
    latest, task_pk = start.timeline.latest, start.task.id
    needs = needs_of(latest.locks, latest.pool)
    position = None
    if start.module == CHAIN_MODULE:
        try:
            position = Position.of(
                start.task.position and json.loads(start.task.position), start.parameters, limits.chains
            )
            step = limits.chains.step(*position.path[-1])
            needs = needs_at(position, step, latest, limits.chains)
        except MissingChainError as error:
            return Need(kind="chain", name=error.name)
        except (BrokenChainError, KeyError):
            position = None  # it runs as the chain module itself, which fails and says why
    if lacking := limits.lacking(needs, task_pk):
        if not lacking.shared:
            limits.wanted_exclusively.add(lacking.hold)
        return lacking

    holds = []
    for need in sorted(needs, key=lambda need: (not need.between_steps, need.shared)):
        held_shared = limits.holders[need.hold].get(task_pk)
        if held_shared is None or (held_shared and not need.shared):
            limits.holders[need.hold][task_pk] = need.shared
            between = need.between_steps and position is not None
            holds.append(
                {"name": need.hold, "task_id": task_pk, "shared": need.shared, "between_steps": between}
            )
    sql.insert(Hold, holds)
    if position:
        Task.objects.filter(pk=task_pk).update(position=position.as_json())
        start.module, start.parameters = step.module, step.parameters_with(position.values)
        start.timeout = step.timeout or start.timeout
        start.step, start.step_key, start.values = position.names, position.key, position.values
    return None
