"""Why a task waits, in plain words."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property

from django.db.models import Min, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from checklist import sql
from checklist.actor import reader
from checklist.limits import OWN_WORKER, Demand, Limits, demands_of, machine_of
from checklist.models import Hold, Task, Window
from checklist.reports.status import SchedulerStatus, scheduler_status
from checklist.startable import STARTABLE
from checklist.states import QUEUED, Flag, State
from checklist.steps import Position, demands_at
from checklist.times import moment
from routines import formats
from routines.chains.paths import BrokenChainError, MissingChainError
from routines.chains.step_names import worded_step
from routines.models import Routine
from routines.phrases import mid_sentence, translated
from routines.versions.timeline import timeline_of


def _seen(rows: Iterable[tuple[int, str, str]]) -> dict[int, str]:
    """The names of the routines whose folder the reader sees."""
    return {pk: name for pk, name, folder in rows if reader().sees(folder)}


class Waiting:
    """Answers for many tasks with the same few queries. Make one for each page or response."""

    def __init__(self, now: datetime, routine_ids: Collection[int] | None = None) -> None:
        """With `routine_ids` it is asked only about those routines' tasks, and looks at no others."""
        self.now = now
        self.routine_ids = routine_ids
        self.limits = Limits()

    def reason(self, task: Task) -> str | None:
        """None unless the task is due and has not started, or stands between two steps of its chain."""
        if task.parked_at and not task.flag:
            return task.message or _("Its step is waiting.")
        if task.next_step_at:
            return self._scheduler() or self._next_step(task)
        if task.state not in QUEUED:
            return None
        if task.flag:
            return _("A person must decide: %s.") % translated(mid_sentence(Flag(task.flag).label))
        if task.run_at > self.now:
            return _("The delay before its next attempt.") if task.state == State.RETRYING else None
        routine = task.routine
        if routine.paused and not task.requested:
            return _("The routine is paused.")
        if not (task.requested or task.adhoc_id or task.attempts) and task.scheduled_for < self._window_start:
            return _("It is before the start date, so it does not run by itself.")
        if task.lead_id:
            return _("It is run together with an earlier task.")
        if task.waits_for_id:
            return self._input(task)
        return self._scheduler() or self._earlier_task(task) or self._limit_of(routine) or _("A free worker.")

    def _scheduler(self) -> str | None:
        if not self._status.alive:
            return _("No scheduler is running.")
        if self._status.clock_ahead:
            return _("The server’s clock jumped ahead, and may be wrong.")
        return _("The scheduler is paused.") if self._status.paused else None

    def _input(self, task: Task) -> str:
        if (name := self._inputs.get(task.waits_for_id or 0)) is None:
            return _("Other work that is not done yet.")
        if task.waits_for_time and task.waits_for_time > self.now:
            at = timezone.localtime(task.waits_for_time)
            time = f"{formats.worded(at, 'day')}, {formats.current().clock(at)} {at:%Z}"
            return _("A task of “%(name)s” that is scheduled for %(time)s.") % {"name": name, "time": time}
        return _("A task of “%s” that is not done yet.") % name

    def _earlier_task(self, task: Task) -> str | None:
        latest = timeline_of(task.routine).latest
        if self._running.count(task.routine_id) >= latest.max_parallel:
            return _("An earlier task of this routine is still running.")
        first_stuck = latest.strict_order and not task.number and self._first_stuck.get(task.routine_id)
        if first_stuck and first_stuck < task.scheduled_for:
            return _("An earlier task is not done, and this routine keeps strict order.")
        if not task.routine.blocked_by and self._first_due.get(task.routine_id, task.run_at) < task.run_at:
            return _("An earlier task of this routine goes first.")
        return None

    def _limit_of(self, routine: Routine) -> str | None:
        latest = timeline_of(routine).latest
        if routine.blocked_by:
            return self._describe(Demand.from_key(routine.blocked_by))
        demand = self.limits.lacking(demands_of(latest.locks, latest.pool))
        return self._describe(demand) if demand else None

    def _next_step(self, task: Task) -> str:
        position = Position(**task.position or {})
        if task.next_step_at and task.next_step_at > self.now:
            return _("The delay before step %s.") % translated(worded_step(position.label))
        try:
            demands = demands_at(position, timeline_of(task.routine).latest, position.chains(self.limits))
            step = position.chains(self.limits).step(*position.path[-1])
        except (BrokenChainError, MissingChainError) as error:
            return str(error)
        if machine := machine_of(step.module, step.parameters):
            demands = [*demands, Demand(kind="machine", name=machine)]
        demand = self.limits.lacking(demands, task.pk)
        return self._describe(demand) if demand else _("A free worker.")

    def _describe(self, demand: Demand) -> str:
        if demand == OWN_WORKER:
            return _("A free worker.")
        kinds = {"lock": _("lock"), "pool": _("pool"), "chain": _("list of steps"), "machine": _("machine")}
        words = {"kind": kinds[demand.kind], "name": demand.name}
        if self.limits.size(demand) is None:
            if demand.name.endswith(".job.xml"):  # the lock that stands for a job in the hot folder
                return (
                    _("The file %(name)s in the folder of job files, which is missing or has an error.")
                    % words
                )
            # Translators: kind is a noun of any gender, so leave the article out.
            return _("The %(kind)s “%(name)s”, which does not exist.") % words
        if why := self.limits.why_closed(demand):
            return why
        if holders := sorted(
            {self._holders[pk] for pk in self.limits.holders[demand.hold] if pk in self._holders}
        ):
            return _("The %(kind)s “%(name)s”, in use by %(holders)s.") % {
                **words,
                "holders": ", ".join(holders[:3]),
            }
        return _("The %(kind)s “%(name)s”.") % words

    @cached_property
    def _status(self) -> SchedulerStatus:
        return scheduler_status(self.now)

    @cached_property
    def _window_start(self) -> datetime:
        return Window.current(self.now).start

    @cached_property
    def _running(self) -> list[int]:
        rows = sql.select(
            """SELECT routine_id FROM checklist_run WHERE busy
               UNION ALL SELECT routine_id FROM checklist_task WHERE next_step_at IS NOT NULL"""
        )
        return [row.routine_id for row in rows]

    @cached_property
    def _holders(self) -> dict[int, str]:
        return _seen(Hold.objects.values_list("task", "task__routine__name", "task__routine__folder"))

    @cached_property
    def _inputs(self) -> dict[int, str]:
        waited_for = Task.objects.filter(waits_for__isnull=False).values("waits_for")
        return _seen(Routine.objects.filter(pk__in=waited_for).values_list("pk", "name", "folder"))

    @cached_property
    def _first_due(self) -> dict[int, datetime]:
        # Plain SQL that reads only the first task of each queue, because this runs for every "run now".
        ids = list(self.routine_ids or ())
        rows = sql.select(
            f"""SELECT r.id, (SELECT q.run_at FROM checklist_task q WHERE q.routine_id = r.id AND {STARTABLE}
                              ORDER BY q.run_at LIMIT 1) AS run_at
                FROM routines_routine r CROSS JOIN checklist_window w
                {f"WHERE r.id IN ({sql.marks(ids)})" if ids else ""}""",
            ids,
        )
        return {row.id: moment(row.run_at) for row in rows if row.run_at is not None}

    @cached_property
    def _first_stuck(self) -> dict[int, datetime]:
        stuck = (
            Q(state__in=[State.FAILED, State.RETRYING])
            | Q(flag__isnull=False)
            | Q(waits_for__isnull=False)
            | Q(parked_at__isnull=False)
        )
        rows = Task.objects.filter(
            stuck | Q(run_at__gt=self.now) | Q(routine__paused_at__isnull=False, requested=False),
            Q(scheduled_for__gte=self._window_start) | Q(requested=True),
            state__in=[*QUEUED, State.FAILED],
            number=0,
        )
        return dict(rows.values_list("routine").annotate(Min("scheduled_for")))
