"""What a report says of each task. It is worked out a column at a time, which is several times quicker."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from math import trunc
from typing import Any, NamedTuple

from checklist import sql
from checklist.periods import period_of
from checklist.states import DONE, OPEN, State
from checklist.store.query import TIMED, of_routines
from checklist.store.rows import Row
from checklist.times import moment
from routines.periods import UNITS, period_rule
from routines.versions.timeline import timelines

_SUCCEEDED = State.SUCCEEDED.value
_DONE, _OPEN, _TIMED = (frozenset(map(str, states)) for states in (DONE, OPEN, TIMED))

Place = tuple[float, ...]  # where a line stands in its report's order
Columns = dict[str, Sequence[Any]]  # the values of some lines, by the name of the field


class Line(NamedTuple):
    scheduled_for: float
    routine_id: int
    number: int
    task: str
    routine: str
    folder: str
    state: str
    done: bool
    period_start: float
    period_end: float
    due_at: float
    started_at: float | None
    completed_at: float | None
    delay: float | None  # from when it was due until it was done, or until now
    late: bool | None
    run_time: float | None
    attempts: int
    version: int
    settled_by: str | None
    message: str
    phrase: str | None  # as JSON

    @property
    def place(self) -> Place:
        return self[:3]

    @property
    def completion_place(self) -> Place:
        return self.completed_at or 0, self.routine_id, self.number, self.scheduled_for


class Lines(Iterator[Line]):
    """Read either the lines or, for speed, their `batches`."""

    def __init__(self, batches: Iterator[Columns]) -> None:
        self.batches = batches
        values = chain.from_iterable(zip(*map(batch.get, Line._fields), strict=True) for batch in batches)
        self._lines: Iterator[Line] = map(partial(tuple.__new__, Line), values)  # `_make`, but twice as fast

    def __next__(self) -> Line:
        return next(self._lines)


class Version(NamedTuple):
    """What a line needs of a version and its routine."""

    routine: str
    folder: str
    due_within: int | None
    period: str
    number: int
    routine_id: int
    revision: str
    periods_from: object


class LineMaker:
    """It reads each version once, where a join would read it for every task."""

    def __init__(self, now: float) -> None:
        self.now = now
        self._versions: dict[int, Version] = {}

    def versions(self, ids: Sequence[int]) -> list[Version]:
        try:
            return list(map(self._versions.__getitem__, ids))
        except KeyError:
            found = sql.select(
                f"""SELECT v.id, r.name, r.folder, v.due_within, v.period, v.number, v.routine_id, r.revision,
                           v.periods_from
                    FROM routines_routineversion v JOIN routines_routine r ON r.id = v.routine_id
                    WHERE {of_routines(set(ids).difference(self._versions), "v.id")}"""
            )
            self._versions.update((row[0], Version._make(row[1:])) for row in found)
            return list(map(self._versions.__getitem__, ids))

    def columns(self, tasks: Iterable[Sequence[Any]]) -> Columns:
        """For rows that each hold one task."""
        row: Columns = dict(zip(Row._fields, zip(*tasks, strict=True), strict=True))
        states, completed, now = row["state"], row["completed_at"], self.now
        governing = self.versions(row["governed_by_id"])
        routines, folders, due_within, periods, numbers, *_, days_joined = zip(*governing, strict=True)
        if row["version_id"] != row["governed_by_id"]:
            numbers = tuple(version.number for version in self.versions(row["version_id"]))
        # A settled task without a time of completion has been pruned.
        delays = [
            (end or now) - due_at if state in (_TIMED if end else _OPEN) else None
            for state, due_at, end in zip(states, row["due_at"], completed, strict=True)
        ]
        starts, ends = row["previous_for"], row["scheduled_for"]
        if None in starts:
            starts = [end if start is None else start for start, end in zip(starts, ends, strict=True)]
        if not UNITS.keys().isdisjoint(periods) or any(days_joined):
            starts, ends = self._with_whole_periods(row["governed_by_id"], list(starts), list(ends))
        return row | {
            "task": [
                f"{at}-{number}" if number else f"{at}"
                for at, number in zip(map(trunc, row["scheduled_for"]), row["number"], strict=True)
            ],
            "routine": routines,
            "folder": folders,
            "version": numbers,
            "done": [state in _DONE for state in states],
            "period_start": starts,
            "period_end": ends,
            "delay": delays,
            "late": [
                None if delay is None or most is None else delay > most
                for delay, most in zip(delays, due_within, strict=True)
            ],
            "run_time": [
                end - start if start and end and state == _SUCCEEDED else None
                for state, start, end in zip(states, row["started_at"], completed, strict=True)
            ],
        }

    def _with_whole_periods(
        self, version_ids: Sequence[int], starts: list[float], ends: list[float]
    ) -> tuple[list[float], list[float]]:
        """Replaces the periods of the tasks that are about a whole day, week, month or quarter, or follow such."""
        used = {pk: self._versions[pk] for pk in set(version_ids)}
        whole = {pk: each for pk, each in used.items() if each.period in UNITS or each.periods_from}
        by_routine = timelines((each.routine_id, each.revision) for each in whole.values())
        known: dict[tuple[object, ...], tuple[float, float]] = {}  # the tasks of a day share their period
        for index, pk in enumerate(version_ids):
            if pk in whole:
                version, at = by_routine[whole[pk].routine_id].versions[pk], ends[index]
                key: tuple[object, ...] = (
                    period_rule(version),
                    moment(at, version.zone).date(),
                )
                if version.periods_from:  # its first period goes by the time before it, which is in `starts`
                    key += (pk, at)
                if key not in known:
                    start, end = period_of(moment(at), moment(starts[index]), version)
                    known[key] = start.timestamp(), end.timestamp()
                starts[index], ends[index] = known[key]
        return starts, ends
