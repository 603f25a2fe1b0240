"""Records runs before they start."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from checklist import sql
from checklist.claims import Claim
from checklist.engine.task_errors import call_for_task
from checklist.models import Event, EventKind, Run, Task, Transition
from checklist.periods import period_of
from checklist.states import RunState
from checklist.steps import Position
from checklist.times import moment, task_id
from checklist.writing import phrase_json
from routines.chains.filling import filled
from routines.chains.paths import CHAIN_MODULE, OWN_STEPS
from routines.chains.step_names import worded_step
from routines.dispatch import Result, registry
from routines.models import RoutineVersion
from routines.phrases import phrase
from routines.versions.timeline import Timeline

# What `Start.task` has. `t` is the task and `r` its routine.
TASK_COLUMNS = """r.id AS routine_id, r.name, r.uid, r.revision, t.id, t.scheduled_for, t.number, t.previous_for,
    t.governed_by_id, t.version_id, t.overrides, t.invalidations, t.attempts, t.position, t.catch_up,
    t.brought, t.started_at, t.next_step_at, t.parked_at"""


@dataclass(kw_only=True, slots=True)
class Start:
    """What a task is about to run."""

    task: Any  # a row of TASK_COLUMNS
    timeline: Timeline
    version: RoutineVersion
    attempt: int
    module: str
    parameters: Mapping[str, Any]
    timeout: int | None
    period_end: datetime | None = None  # when it is run together with later tasks
    machine: str = ""
    step: list[str] | None = None
    step_key: str = ""
    values: Mapping[str, str] = field(default_factory=dict)
    # As in Claim.
    brought: Mapping[str, Any] | None = None
    follows: int | None = None
    untrusted: Collection[str] = ()
    settled_as: Result | None = None

    @classmethod
    def of(cls, task: Any, timeline: Timeline, *, attempt: int) -> "Start":
        version = timeline.versions[task.version_id]
        start = cls(
            task=task,
            timeline=timeline,
            version=version,
            attempt=attempt,
            module=version.module,
            parameters={**version.parameters, **json.loads(task.overrides)}
            if task.overrides
            else version.parameters,
            timeout=version.timeout,
        )
        if task.brought:
            start._take_brought(json.loads(task.brought))
        return start

    def _take_brought(self, brought: Mapping[str, Any]) -> None:
        self.brought, self.values, self.untrusted = brought, brought["values"], tuple(brought["values"])
        if self.module == CHAIN_MODULE:
            given = {**(self.parameters.get("values") or {}), **self.values}
            self.parameters = {**self.parameters, "values": given}
        else:
            self.parameters = filled(self.module, self.parameters, self.values)

    def take_position(self, position: Position) -> None:
        self.step, self.step_key, self.values = position.names, position.key, position.values
        self.follows = position.last_run
        if position.path[0][0] == OWN_STEPS:  # an operator chose which steps leave values
            self.untrusted = tuple(position.values)

    @property
    def may_choose(self) -> bool:
        """Whether a value may name a definition: only in an admin's chain, with nothing from outside."""
        return not (self.untrusted or self.brought)


def start_runs(starts: Sequence[Start], host: str, now: datetime) -> list[Claim]:
    stamp = now.timestamp()
    tasks = [
        {
            "id": start.task.id,
            "attempts": start.attempt,
            "started_at": start.task.started_at if start.task.next_step_at or start.task.parked_at else stamp,
        }
        for start in starts
    ]
    Task.transition_rows(Transition.START, tasks, next_step_at=None, parked_at=None)
    resumed = [start for start in starts if start.task.parked_at]
    claims = _resume(resumed, host, now) if resumed else []
    return claims + _add_runs([start for start in starts if not start.task.parked_at], host, now)


def _run_columns(start: Start, stamp: float) -> dict[str, Any]:
    return {
        "version_id": start.version.id,
        "step": start.step and json.dumps(start.step),
        "module": start.module,
        "parameters": json.dumps(start.parameters) if start.parameters else "{}",
        "deadline": start.timeout and stamp + start.timeout,
        "detached": not start.settled_as and is_isolated(start.module),
        "machine": start.machine,
    }


def _resume(starts: Sequence[Start], host: str, now: datetime) -> list[Claim]:
    """Another look at parked runs. Each has its whole time limit again, and adds no row."""
    stamp, task_ids = now.timestamp(), [start.task.id for start in starts]
    rows = sql.select(
        f"""SELECT id, task_id, started_at FROM checklist_run
            WHERE task_id IN ({sql.marks(task_ids)}) AND state = 'waiting'""",
        task_ids,
    )
    parked = {row.task_id: row for row in rows}
    found = [call_for_task(pk, parked.__getitem__, pk) for pk in task_ids]
    runs = [{"id": row.id, **_run_columns(start, stamp)} for start, row in zip(starts, found, strict=True)]
    sql.update(Run, runs, state=RunState.RUNNING.value, resumed_at=stamp, host=host, busy=True, woken=False)
    return [
        call_for_task(
            row.task_id, as_claim, start, row.id, moment(row.started_at), now, detached=run["detached"]
        )
        for start, run, row in zip(starts, runs, found, strict=True)
    ]


def _add_runs(starts: Sequence[Start], host: str, now: datetime) -> list[Claim]:
    if not starts:
        return []
    stamp = now.timestamp()
    if again := [start.task.id for start in starts if start.task.attempts]:
        Run.objects.filter(task__in=again, state=RunState.UNKNOWN).update(superseded=True)
    runs = [
        {
            "task_id": start.task.id,
            "routine_id": start.task.routine_id,
            "attempt": start.attempt,
            **_run_columns(start, stamp),
        }
        for start in starts
    ]
    run_ids = sql.insert(Run, runs, state=RunState.RUNNING.value, started_at=stamp, host=host, busy=True)
    events = [
        {
            "routine_id": start.task.routine_id,
            "scheduled_for": start.task.scheduled_for,
            "number": start.task.number,
            **_started_columns(start.attempt, " › ".join(start.step or ())),
        }
        for start in starts
    ]
    sql.insert(Event, events, at=stamp, kind=EventKind.STARTED.value)
    return [
        call_for_task(start.task.id, as_claim, start, run_id, now, detached=run["detached"])
        for start, run, run_id in zip(starts, runs, run_ids, strict=True)
    ]


def is_isolated(module: str) -> bool:
    try:
        return registry.find(module).isolated
    except registry.UnknownModuleError:
        return False  # the worker reports it


def as_claim(
    start: Start, run_id: int, started_at: datetime, resumed_at: datetime | None = None, *, detached: bool
) -> Claim:
    task, zone = start.task, start.version.zone
    scheduled_for = moment(task.scheduled_for, zone)
    previous_for = None if task.previous_for is None else moment(task.previous_for, zone)
    period_start, period_end = period_of(
        scheduled_for, previous_for, start.timeline.versions[task.governed_by_id]
    )
    key = f"{task.uid}-{task_id(scheduled_for, task.number)}-v{task.invalidations}"
    return Claim(
        run_id=run_id,
        task_pk=task.id,
        started_at=started_at,
        resumed_at=resumed_at,
        deadline=(resumed_at or started_at) + timedelta(0, start.timeout) if start.timeout else None,
        detached=detached,
        machine=start.machine,
        routine=task.name,
        version=start.version.number,
        module=start.module,
        parameters=start.parameters,
        values=start.values,
        brought=start.brought,
        follows=start.follows,
        untrusted=start.untrusted,
        settled_as=start.settled_as,
        scheduled_for=scheduled_for,
        period_start=period_start.astimezone(zone),
        period_end=(start.period_end or period_end).astimezone(zone),
        attempt=start.attempt,
        is_step=bool(start.step),
        key=f"{key}-{start.step_key}" if start.step_key else key,
    )


@lru_cache(maxsize=1024)
def _started_columns(attempt: int, step: str) -> dict[str, str | None]:
    message = phrase("Attempt %(attempt)s", attempt=attempt)
    if step:
        message = phrase("Attempt %(attempt)s, step %(step)s", attempt=attempt, step=worded_step(step))
    return {"message": str(message), "phrase": phrase_json(message)}
