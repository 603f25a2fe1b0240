"""A person has tasks run again, or lets held ones go."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F, Q
from django.utils.translation import gettext as _

from checklist.actions.close import supersede_runs
from checklist.actions.queue import wake
from checklist.actions.selection import Selection, go_ahead, select
from checklist.actions.settle import log_each
from checklist.actions.subtotals import leave_subtotals
from checklist.actions.versions import VersionChoice, give_adhoc
from checklist.actions.writing import writing
from checklist.dependents import built_on
from checklist.models import EventKind
from checklist.scopes import Scope, names_tasks
from checklist.states import OPEN, SETTLED, Flag, State
from routines.models import CatchUp


def invalidate(
    scopes: Sequence[Scope],
    *,
    by: str,
    states: Collection[str] | None = None,
    version: VersionChoice = None,
    parameters: dict[str, Any] | None = None,
    with_dependents: bool = False,
    message: str = "",
    confirm: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> int:
    """Reopen settled tasks, all or none. A range takes only successes unless `states` says otherwise.

    `with_dependents` also reopens the successes of other routines that were built on these.
    """
    if states and not set(states) <= set(SETTLED):
        raise ValidationError({"states": _("Only settled tasks can be invalidated.")})
    with writing(now) as now:
        chosen = select(scopes, states or (SETTLED if names_tasks(scopes) else [State.SUCCEEDED]), now)
        everything = _with_dependents(chosen, now) if with_dependents else chosen
        if not go_ahead(everything.count, confirm=confirm, dry_run=dry_run):
            return everything.count

        details = None if isinstance(version, Mapping) or version is None else {"version": version}
        log_each(everything, EventKind.INVALIDATED, message, now=now, by=by, details=details)
        supersede_runs(everything)
        for tasks in everything.batches():
            leave_subtotals(tasks)
            # One that was done ahead of its time is wanted again now. Any other goes back to its own time.
            early = Q(state=State.SUCCEEDED, scheduled_for__gt=now, flag=None, count=1)
            tasks.filter(early).update(run_at=now)
            tasks.exclude(early).update(run_at=F("scheduled_for"))
            tasks.update(
                state=State.WAITING,
                requested=True,
                invalidations=F("invalidations") + 1,
                attempts=0,
                failures=0,
                message="",
                folded=False,
                go_ahead=False,
                **dict.fromkeys(("completed_at", "settled_by", "event", "adhoc_record", "started_at")),
                **dict.fromkeys(("flag", "catch_up", "position")),
            )
        if version is not None or parameters is not None:
            # A chosen version comes with its own parameters, but an extra task's are what it is about.
            for tasks in chosen.batches():
                named = tasks.filter(routine__in=version) if isinstance(version, Mapping) else tasks
                named.filter(number=0).update(overrides=None)
            give_adhoc(chosen, version, parameters, by=by, message=message, now=now)
        wake(everything.routine_ids, now)
        return everything.count


def _with_dependents(selection: Selection, now: datetime) -> Selection:
    found = selection
    while scopes := [scope for tasks in found.batches() for scope in built_on(tasks)]:
        found = select(scopes, [State.SUCCEEDED], now, only=Q(number=0))
        selection = Selection.of(*selection.batches(), *found.batches())
    return selection


def retry(
    scopes: Sequence[Scope],
    *,
    by: str,
    states: Collection[str] | None = None,
    version: VersionChoice = None,
    message: str = "",
    confirm: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> int:
    """Try failed or retrying tasks now, with a fresh set of attempts. Held tasks are let go, each to its own run."""
    with writing(now) as now:
        stuck = ~Q(state=State.WAITING, flag=None)
        wanted = {State.FAILED, State.RETRYING, State.WAITING}.intersection(states or State)
        selection = select(scopes, wanted, now, only=stuck)
        if go_ahead(selection.count, confirm=confirm, dry_run=dry_run):
            log_each(selection, EventKind.RETRIED, message, now=now, by=by)
            supersede_runs(selection)
            _let_go(selection, CatchUp.EACH)
            for tasks in selection.batches():
                tasks.exclude(state=State.WAITING).update(state=State.WAITING, failures=0, requested=True)
                tasks.filter(attempts__gt=0, run_at__gt=now).update(run_at=now)
            if version is not None:
                give_adhoc(selection.with_followers(), version, None, by=by, message=message, now=now)
            wake(selection.routine_ids, now)
        return selection.count


def release(
    scopes: Sequence[Scope],
    *,
    by: str,
    together: bool = False,
    message: str = "",
    confirm: bool = False,
    dry_run: bool = False,
    now: datetime | None = None,
) -> int:
    """Answer "go ahead" for tasks that are flagged for a person. One that ran with the clock ahead is kept."""
    with writing(now) as now:
        selection = select(scopes, (*OPEN, *SETTLED), now, only=Q(flag__isnull=False))
        if go_ahead(selection.count, confirm=confirm, dry_run=dry_run):
            log_each(selection, EventKind.RELEASED, message, now=now, by=by)
            _let_go(selection, CatchUp.TOGETHER if together else CatchUp.EACH)
            wake(selection.routine_ids, now)
        return selection.count


def _let_go(selection: Selection, catch_up: CatchUp) -> None:
    for tasks in selection.batches():
        tasks.filter(flag__in=[Flag.MISSED, Flag.RESTORED], attempts=0).update(catch_up=catch_up)
        tasks.filter(flag=Flag.INPUT_CANCELLED).update(go_ahead=True)
        tasks.update(flag=None, waits_for=None)
