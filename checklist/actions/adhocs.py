"""A person moves or changes tasks, or asks for more: AdHocs, backfills and extra tasks."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils.translation import gettext as _

from checklist import sql
from checklist.actions import spans
from checklist.actions.close import supersede_runs
from checklist.actions.queue import wake
from checklist.actions.selection import Selection, go_ahead, select
from checklist.actions.settle import break_up, drop_unused_adhocs, log_each
from checklist.actions.versions import VersionChoice, chosen_version, give_adhoc
from checklist.actions.writing import log, storable, writing
from checklist.errors import WrongStateError
from checklist.models import AdHoc, EventKind, Task
from checklist.planning import previous_time
from checklist.scopes import Scope
from checklist.states import Flag, State
from checklist.times import moment, seconds
from routines.definition import check_parameters, in_zone
from routines.models import Routine
from routines.timeline import timeline_of

MOST_MOVED = 1000


def reschedule(
    scopes: Sequence[Scope],
    *,
    by: str,
    states: Collection[str] | None = None,
    run_at: datetime | None = None,
    shift: timedelta | None = None,
    parameters: dict[str, Any] | None = None,
    version: VersionChoice = None,
    message: str = "",
    dry_run: bool = False,
    now: datetime | None = None,
) -> int:
    """Give open tasks that are not running an AdHoc. `shift` moves each along its routine's wall clock."""
    if run_at is None and shift is None and parameters is None and version is None:
        raise ValidationError({"run_at": _("Give a time, parameters or a version.")})
    with writing(now) as now:
        movable = {State.PLANNED, State.WAITING, State.RETRYING, State.FAILED}
        selection = select(scopes, movable.intersection(states or State), now)
        if selection.count > MOST_MOVED:
            raise ValidationError(_("At most 1,000 tasks can be moved at once."))
        if any(tasks.filter(lead__state=State.RUNNING).exists() for tasks in selection.batches()):
            raise WrongStateError(_("It is being run together with an earlier task."))
        if not go_ahead(selection.count, confirm=True, dry_run=dry_run):
            return selection.count
        # Tasks that were run together are moved together, by moving the first.
        only_moved = parameters is None and version is None
        parting = (tasks.exclude(lead=None) if only_moved else tasks for tasks in selection.batches())
        break_up(Selection.of(*parting), now)
        supersede_runs(selection)
        for task in _singly(selection):
            zone = task.version.zone
            time = task.run_at.astimezone(zone) + shift if shift is not None else run_at
            _change(task, time and in_zone(time, zone, "run_at"), parameters, version, by, message, now)
        wake(selection.routine_ids, now)
        return selection.count


def _singly(selection: Selection) -> list[Task]:
    tasks: list[Task] = []
    for row in [row for rows in selection.batches() for row in rows]:
        for instant in list(row.times)[1:]:
            spans.split_at([row.routine_id], moment(instant))
        within = row.routine.tasks.filter(
            scheduled_for__range=(row.scheduled_for, row.last_for), number=row.number
        )
        tasks += within.select_related("routine", "version", "adhoc")
    return tasks


def _change(
    task: Task,
    run_at: datetime | None,
    parameters: dict[str, Any] | None,
    version: VersionChoice,
    by: str,
    message: str,
    now: datetime,
) -> None:
    earlier = task.adhoc
    chosen = chosen_version(task.routine, version)
    if chosen and chosen.module != task.version.module:
        task.position = None
    task.version = chosen or task.version
    if parameters is not None:
        task.overrides = parameters or None
    if chosen or parameters is not None:
        check_parameters(task.version.module, task.parameters)
    adhoc = AdHoc(
        run_at=run_at,
        parameters=parameters,
        version=chosen,
        author=by,
        message=storable(message),
        created_at=now,
    )
    adhoc.over(earlier).save()
    task.adhoc = adhoc
    if task.state != State.WAITING:
        task.state, task.failures, task.requested, task.run_at = State.WAITING, 0, True, now
    task.run_at = run_at or task.run_at
    task.flag = task.waits_for = None
    task.save()
    drop_unused_adhocs([earlier.pk] if earlier else [])

    changes = [
        run_at and f"Moved to {run_at.astimezone(task.version.zone):%a %d %b %Y, %H:%M %Z}.",
        parameters is not None and "Given other parameters.",
        chosen and f"Given version {chosen.number}.",
        message,
    ]
    text = " ".join(change for change in changes if change)
    log(EventKind.RESCHEDULED, text, now=now, by=by, task=task, details=adhoc.as_record())


def backfill(
    scopes: Sequence[Scope],
    *,
    by: str,
    version: VersionChoice = None,
    parameters: dict[str, Any] | None = None,
    message: str = "",
    confirm: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> int:
    """Ask for every due task in `scopes` that has not been run, inside the window or not."""
    if not all(scope.start for scope in scopes):
        raise ValidationError({"from": _("A backfill needs a start.")})
    with writing(now) as now:
        # One that is held for any other reason than having been missed needs an answer of its own.
        unheld = Q(flag=None) | Q(flag=Flag.MISSED)
        untouched = Q(unheld, number=0, requested=False, adhoc=None, lead=None)
        selection = select(scopes, [State.WAITING], now, only=untouched, backfill=True)
        if go_ahead(selection.count, confirm=confirm, dry_run=dry_run):
            for tasks in selection.batches():
                tasks.update(requested=True, flag=None, waits_for=None)
            give_adhoc(
                selection, version, parameters, by=by, message=message or "Backfill", now=now, always=True
            )
            log_each(selection, EventKind.BACKFILLED, message, now=now, by=by)
            wake(selection.routine_ids, now)
        return selection.count


def run_now(
    routine: Routine,
    *,
    by: str,
    run_at: datetime | None = None,
    parameters: dict[str, Any] | None = None,
    message: str = "",
    now: datetime | None = None,
) -> Task:
    """Add an extra task, for now or for later. It fills no hole."""
    with writing(now) as now:
        routine = sql.one(Routine, "id", routine.pk) or Routine.objects.get(pk=routine.pk)  # which raises
        if routine.archived_at:
            raise WrongStateError(_("This routine is archived."))
        timeline = timeline_of(routine)
        at = moment(seconds(now))
        if run_at:
            at = max(at, in_zone(run_at, timeline.latest.zone, "run_at"))
        # An edit takes effect from the next whole second, but "now" just after it should use it.
        version = timeline.version_at(max(seconds(at), seconds(routine.planned_until)))
        if parameters is not None and not isinstance(parameters, dict):
            raise ValidationError({"parameters": _("Parameters are names with values.")})
        check_parameters(version.module, {**version.parameters, **(parameters or {})})
        [(highest,)] = sql.select(
            "SELECT max(number) AS highest FROM checklist_task WHERE routine_id = %s AND scheduled_for = %s",
            [routine.pk, at.timestamp()],
        )
        previous = None if version.manual else previous_time(routine, timeline, seconds(at))
        if (
            previous
            and timeline.before(seconds(previous)) is None
            and timeline.after(seconds(previous)) is None
        ):
            previous = None  # a schedule of one time has no periods
        task = Task(
            routine=routine,
            scheduled_for=at,
            number=(highest or 0) + 1,
            previous_for=previous,
            governed_by=version,
            last_for=at,
            run_at=at,
            version=version,
            overrides=parameters or None,
            requested=True,
        )
        sql.add(task)
        details = {"parameters": parameters} if parameters else None
        log(EventKind.REQUESTED, message, now=now, by=by, task=task, details=details)
        wake([routine.pk], now, end=0)
        return task
