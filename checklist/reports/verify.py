"""Checks the books against their rules."""

from collections.abc import Iterator

from checklist import sql
from checklist.times import Times, moment, seconds
from routines.models import Routine
from routines.timeline import timeline_of

# Each query finds tasks that break a rule. One statement sees one moment, so they can run beside a scheduler.
_RULES = {
    "is running, but has no run": """t.state = 'running' AND t.next_step_at IS NULL AND NOT EXISTS (
        SELECT 1 FROM checklist_run r WHERE r.task_id = t.id AND r.state = 'running')""",
    "has a running run, but is not running": """t.state <> 'running' AND t.id IN (
        SELECT task_id FROM checklist_run WHERE busy AND state = 'running')""",
    "has succeeded without a completion event": """t.state = 'succeeded' AND NOT t.folded AND NOT EXISTS (
        SELECT 1 FROM checklist_event e
        WHERE e.id = t.event_id AND e.kind = 'succeeded' AND e.routine_id = t.routine_id)""",
    "has succeeded more often than it was asked for": """t.attempts > 0 AND t.invalidations + 1 < (
        SELECT count(*) FROM checklist_run r WHERE r.task_id = t.id AND r.state = 'succeeded' AND r.step IS NULL)""",
    "is open, although its last run succeeded": """t.completed_at IS NULL AND t.invalidations = 0 AND EXISTS (
        SELECT 1 FROM checklist_run r WHERE r.task_id = t.id AND r.state = 'succeeded' AND r.step IS NULL)""",
    "is run together with a task that is settled": """t.lead_id IS NOT NULL AND EXISTS (
        SELECT 1 FROM checklist_task l WHERE l.id = t.lead_id AND l.completed_at IS NOT NULL)""",
    "holds a lock or pool, but is not running": """t.id IN (SELECT task_id FROM checklist_hold)
        AND t.next_step_at IS NULL AND NOT EXISTS (SELECT 1 FROM checklist_run r WHERE r.task_id = t.id AND r.busy)""",
    "has a version of another routine": """EXISTS (
        SELECT 1 FROM routines_routineversion v WHERE v.id = t.version_id AND v.routine_id <> t.routine_id)""",
}


def verify() -> Iterator[str]:
    """What is wrong, a line each. Nothing when the books are whole."""
    routines = Routine.objects.in_bulk()
    for routine in routines.values():
        yield from (f"{routine}: {problem}" for problem in _verify_routine(routine))
    for complaint, condition in _RULES.items():
        for row in sql.select(
            f"""SELECT r.name, t.scheduled_for FROM checklist_task t JOIN routines_routine r ON r.id = t.routine_id
                WHERE {condition} LIMIT 100"""
        ):
            yield f"{row.name}: the task of {_when(row.scheduled_for)} {complaint}."
    for row in sql.select(
        """SELECT id FROM checklist_adhoc a WHERE NOT EXISTS (SELECT 1 FROM checklist_task WHERE adhoc_id = a.id)"""
    ):
        yield f"AdHoc {row.id} belongs to no task."


def _when(instant: float) -> str:
    return f"{moment(instant):%Y-%m-%d %H:%M:%S} UTC"


def _verify_routine(routine: Routine) -> Iterator[str]:
    timeline = timeline_of(routine)
    numbers = [version.number for version in timeline.versions.values()]
    if numbers != list(range(1, len(numbers) + 1)) or routine.latest_id not in timeline.versions:
        yield "its chain of versions is broken."
    start, end = seconds(routine.planned_from), seconds(routine.planned_until)
    if timeline.segments:
        start = max(start, timeline.segments[0].start)  # any task before that is a backfill
    rows = sql.select(
        """SELECT scheduled_for, last_for, previous_for, span, count, off_schedule FROM checklist_task
           WHERE routine_id = %s AND number = 0 ORDER BY scheduled_for""",
        [routine.pk],
    )
    stored = Times()
    before = last_scheduled = None
    for row in rows:
        times = Times.loads(row.span) if row.span else Times.of(int(row.scheduled_for))
        if (times.first, times.last, len(times)) != (row.scheduled_for, row.last_for, row.count):
            yield f"the span from {_when(row.scheduled_for)} does not add up."
        if before and row.scheduled_for <= before.last_for:
            yield f"the task of {_when(row.scheduled_for)} is in the books twice."
        before = row
        planned = times.split(start)[1].split(end)[0]
        if not planned or (row.off_schedule and not timeline.includes(planned.first)):
            continue
        for part in planned.ranges:
            stored.add(part)
        if row.off_schedule:
            continue
        if last_scheduled is not None and (row.previous_for is None or row.previous_for > last_scheduled):
            yield f"the periods have a gap between {_when(last_scheduled)} and the task of {_when(row.scheduled_for)}."
        last_scheduled = row.last_for

    if routine.last_due_at and (last_scheduled or 0) < seconds(routine.last_due_at):
        yield f"the task of {_when(seconds(routine.last_due_at))} is missing."
    # A calendar may have changed since its tasks fell due, so there the unbroken periods are the only proof.
    if not any(version.calendar_id for version in timeline.versions.values()) and not timeline.problem_from(
        start
    ):
        expected = Times(part for _, part in timeline.ranges(start, end))
        if len(expected) != len(stored):
            first = next(
                (min(pair) for pair in zip(expected, stored, strict=False) if pair[0] != pair[1]), None
            )
            where = f", the first at {_when(first)}" if first else ""
            yield f"{len(expected):,} tasks were due, but the books hold {len(stored):,}{where}."
