"""Makes a file's objects, or brings them up to date. It runs inside `writing`."""

import hashlib
import posixpath
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django import forms
from django.conf import settings

from checklist import sql
from checklist.actions.adhocs import run_now
from checklist.actions.calendars import save_calendar
from checklist.actions.pause import pause
from checklist.actions.routines import apply_to_unstarted_tasks, create_routine, edit_routine, unarchive
from checklist.errors import ConfirmNeededError
from checklist.states import State
from routines.chain_checks import shape_problems
from routines.chains import CHAIN_MODULE
from routines.definition import FIELDS, check_parameters
from routines.dispatch import registry
from routines.models import Calendar, Chain, Command, Lock, Pool, Routine, RoutineVersion
from routines.schedule import WEEKDAY_CODES
from scheddesk.hotfolder.catalogue import Catalogue
from scheddesk.hotfolder.formats.definitions import (
    Definition,
    Job,
    JobChain,
    LockFile,
    Order,
    ProcessClass,
    RoutineFile,
)
from scheddesk.hotfolder.formats.run_time import Holidays, RunTime
from scheddesk.hotfolder.formats.source import FileError
from scheddesk.hotfolder.formats.timing import MANUAL, Timing, timing_of
from scheddesk.hotfolder.kinds import Kind, name_of
from scheddesk.hotfolder.models import LiveFile
from scheddesk.hotfolder.module import JobModule
from scheddesk.hotfolder.removal import BY, retire_routine
from scheddesk.hotfolder.steps import job_locks, job_parameters, steps_of
from scheddesk.hotfolder.variables import ORDER_ID
from scheddesk.modules.chain import ValuesField
from scheddesk.modules.choosing import ChoosingModule

NO_LIMIT = 1_000_000
LONGEST_TITLE = 500


class NotYetError(Exception):
    """It cannot be built until something that it uses is there."""


class _OwnParameters(forms.Form):
    """Those of a job's or an order's routine. They are checked here already, which spares the modules' queries."""

    command, chain, first_step, last_step = (forms.CharField(required=False) for _ in range(4))
    values, retry_delays = (ValuesField(required=False) for _ in range(2))


@dataclass(kw_only=True)
class Builder:
    row: LiveFile
    catalogue: Catalogue
    now: datetime
    loading: bool  # the file itself is new or changed, and not only one that it uses
    known_forms: dict[tuple[str, str], type[forms.Form]]  # by module and choice, good for one transaction
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return name_of(self.row.path)

    def build(self, definition: Definition) -> None:
        match definition:
            case LockFile():
                self._save(Lock, self.name, max_shared=definition.max_shared, closed=False)
            case ProcessClass():
                self._save(Pool, self.name, size=definition.size, closed=False)
            case Job():
                self._job(definition)
            case JobChain():
                self._chain(definition)
            case Order():
                self._order(definition)
            case RoutineFile():
                self._routine_file(definition)

    def _save(self, model: Any, name: str, **fields: Any) -> None:
        found = _id_of(model, name)
        if found and not self.row.digest:
            kind = model._meta.verbose_name
            raise FileError(
                f"There is already a {kind} named “{name}” that is not from this file. Rename one of them."
            )
        thing = model.objects.get(pk=found) if found else model(name=name)
        for key, value in fields.items():
            setattr(thing, key, value)
        if isinstance(thing, Command):
            thing.clean()
        if found:
            thing.save()
        else:
            sql.add(thing)

    def _job(self, job: Job) -> None:
        timing = self._timing(job.run_time, order_driven=job.order_driven)
        calendar = self._calendar(timing.holidays) if timing else None
        self._save(
            Command,
            self.name,
            description=job.title[:LONGEST_TITLE],
            argv=[],
            script=job.script,
            env=dict(job.env),
        )
        self._save(
            Lock,
            self.row.path,
            max_shared=job.tasks,
            closed=not job.enabled or timing is None,
            stop_on_failure=job.stop_on_error,
            **(_hours(timing, calendar) if timing else {}),
        )
        if not job.enabled:
            self.notes.append("It is not enabled, so it starts nothing and orders wait for it.")
        if job.order_driven or not (timing.schedule or timing.once if timing else self.row.routine_id):
            retire_routine(self.row, self.now)
            return
        fields = {
            "module": JobModule.name,
            "parameters": job_parameters(self.name, job.after_error),
            "max_attempts": job.after_error.attempts,
            "strict_order": job.after_error.attempts > 1,  # or each later start would begin its own attempts
            "timeout": job.timeout,
            "max_parallel": max(1, job.tasks),
            "locks": job_locks(self.name, job),
            "pool": job.pool,
        }
        self._timed_routine(fields, timing if job.enabled else None, calendar)

    def _chain(self, chain: JobChain) -> None:
        steps = steps_of(self.name, chain, self.catalogue)
        if problems := list(shape_problems(steps)):
            raise FileError(" ".join(problems))
        self._save(
            Chain, self.name, description=chain.title[:LONGEST_TITLE], steps=steps, max_tasks=chain.max_orders
        )

    def _order(self, order: Order) -> None:
        if not _id_of(Chain, order.chain):
            raise NotYetError
        chain = self.catalogue.get(Kind.JOB_CHAIN, order.chain)
        last_step = "" if chain and order.end_state in chain.ends else order.end_state
        if chain:
            delays = {node.state: node.delay for node in chain.nodes}
        else:  # a person made it
            delays = {step["name"]: 0 for step in Chain.objects.get(name=order.chain).steps}
        for state in (order.state, last_step):
            if state and state not in delays:
                raise FileError(
                    f"The job chain “{order.chain}” has no node with the state “{state}” and a job."
                )
        timing = self._timing(order.run_time)
        calendar = self._calendar(timing.holidays) if timing else None
        # Unlike a lock, a pool is taken step by step, so its hours hold up nothing else.
        pool = self.row.path if timing and timing.hours else ""
        if timing and pool:
            self._save(Pool, pool, size=NO_LIMIT, closed=False, **_hours(timing, calendar))
        elif self.row.digest:
            Pool.objects.filter(name=self.row.path).delete()
        parameters = {"chain": order.chain, "values": {**order.values, ORDER_ID: order.id}}
        parameters |= {
            key: state for key, state in (("first_step", order.state), ("last_step", last_step)) if state
        }
        fields = {
            "module": CHAIN_MODULE,
            "parameters": parameters,
            "max_attempts": 1,
            "timeout": None,
            "pool": pool,
        }
        # As in JobScheduler, its first node delays only an order that has no start time.
        self._timed_routine(fields, timing, calendar, order.title, delays[order.state or next(iter(delays))])

    def _routine_file(self, file: RoutineFile) -> None:
        counts_from = {"counts_from": file.counts_from} if file.counts_from else {}
        fields = _file_fields().checked({**file.fields, **counts_from})
        note, anchor = fields.pop("note", ""), fields.pop("counts_from", None)
        form = self._parameter_form(fields["module"], fields.get("parameters"))
        if self.row.routine_id:
            # What the file no longer says goes back to its default.
            module = check_parameters(fields["module"], fields.get("parameters", {}), form)
            usual = RoutineVersion(safe_to_repeat=module.safe_to_repeat)
            fields = {name: getattr(usual, name) for name in FIELDS} | fields
        if file.paused:
            self.notes.append(
                "paused = true holds only when the routine is made. Then people pause and resume it."
            )
        self._routine(fields, note, paused=file.paused, anchor=anchor, parameter_form=form)

    def _parameter_form(self, name: str, parameters: Any) -> type[forms.Form] | None:
        with suppress(registry.UnknownModuleError):
            module = registry.find(name)
            if isinstance(module, ChoosingModule) and isinstance(parameters, dict):
                key = (name, repr(parameters.get(module.chooser)))
                if key not in self.known_forms:
                    self.known_forms[key] = module.parameter_form(parameters)
                return self.known_forms[key]
        return None

    def _timing(self, run_time: RunTime, *, order_driven: bool = False) -> Timing | None:
        if (resolved := self.catalogue.resolved(run_time)) is None:
            return None
        timing = timing_of(*resolved, settings.TIME_ZONE, self.now, order_driven=order_driven)
        self.notes += timing.notes
        if run_time.schedule:
            for path in self.catalogue.schedule_paths(run_time.schedule):
                self.notes += [f"{path}: {note}" for note in self.catalogue.readings[path].notes]
        return timing

    def _calendar(self, holidays: Holidays) -> Calendar | None:
        """Files with the same holidays share one, and other holidays are another, so versions keep their own."""
        if not holidays:
            return None
        weekend = [WEEKDAY_CODES[day] for day in sorted(holidays.weekdays)]
        days_off = sorted(map(str, holidays.dates))
        name = f"Hot folder holidays {hashlib.sha256(repr((weekend, days_off)).encode()).hexdigest()[:10]}"
        found = Calendar.objects.filter(name=name).first()
        return found or save_calendar(
            Calendar(name=name, weekend=weekend, days_off=days_off), by=BY, now=self.now
        )

    def _timed_routine(
        self,
        fields: dict[str, Any],
        timing: Timing | None,
        calendar: Calendar | None,
        title: str = "",
        delay: int = 0,
    ) -> None:
        existed = self.row.routine_id is not None
        own = {
            "name": self.name,
            "folder": posixpath.dirname(self.name),
            "schedule": (timing and timing.schedule) or MANUAL,
            "timezone": timing.timezone if timing else "",
            "calendar": calendar,
            "time_dependent": False,
            "retry_delay": 0,
        }
        routine = self._routine(fields | own, title, parameter_form=_OwnParameters)
        if existed:
            apply_to_unstarted_tasks(routine)
        if timing and timing.once and self.loading and not routine.paused:
            run_at = self.now + timedelta(seconds=delay)
            still_to_run = routine.tasks.filter(
                state=State.WAITING, attempts=0, number__gt=0, run_at__lte=run_at
            )
            if not (existed and still_to_run.exists()):
                run_now(
                    routine,
                    by=BY,
                    run_at=run_at if delay else None,
                    message="Its file was loaded.",
                    now=self.now,
                )

    def _routine(
        self,
        fields: dict[str, Any],
        title: str = "",
        *,
        parameter_form: type[forms.Form] | None,
        **if_new: Any,
    ) -> Routine:
        note = f"From {self.row.path}. {title[:LONGEST_TITLE]}".strip()
        routine = Routine.objects.get(pk=self.row.routine_id) if self.row.routine_id else None
        if routine is None:
            taken = sql.select(
                "SELECT name FROM routines_routine WHERE name = %s AND archived_at IS NULL", [self.name]
            )
            if_new["taken_names"] = [row.name for row in taken]
            try:
                routine = create_routine(
                    fields,
                    by=BY,
                    note=note,
                    allow_missing=True,
                    parameter_form=parameter_form,
                    now=self.now,
                    **if_new,
                ).routine
            except ConfirmNeededError as error:
                raise FileError(
                    f"It would start {error.count:,} tasks at once. Give a later first_run, and backfill."
                ) from None
            self.row.routine_id = routine.pk
            return routine
        if routine.archived_at:
            routine = unarchive(routine, by=BY, now=self.now)
            if self.row.was_paused:
                pause(routine, by=BY, message="It was paused before its file went away.", now=self.now)
        # A note makes a version even where only the script has changed.
        return edit_routine(
            routine,
            fields,
            by=BY,
            note=note if self.loading else "",
            allow_missing=True,
            parameter_form=parameter_form,
            now=self.now,
        )


@cache
def _file_fields() -> Any:
    """Only a folder with a `.routine.toml` loads the REST framework."""
    from scheddesk.imports.routine_fields import FileFields

    return FileFields()


def _id_of(model: Any, name: str) -> int | None:
    """In plain SQL, like the inserts: through the ORM, thousands of files take twice as long to load."""
    rows = sql.select(f"SELECT id FROM {model._meta.db_table} WHERE name = %s", [name])
    return rows[0].id if rows else None


def _hours(timing: Timing, calendar: Calendar | None) -> dict[str, Any]:
    return {
        "hours": timing.hours,
        "timezone": timing.timezone,
        "calendar": calendar if timing.hours else None,
    }
