"""Counts tasks by routine and by stretch of time. A span, or a run of computed tasks, is never expanded."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from checklist import sql
from checklist.models import Window
from checklist.planning import join_gaps
from checklist.reports import rows
from checklist.reports.question import OUTSIDE, TIMED, Question, snapshot
from checklist.reports.rows import Row
from checklist.states import DONE, OPEN, State
from checklist.times import Times, moment

WORST_FIRST = (
    *(State.FAILED, State.RETRYING, State.WAITING, State.RUNNING, OUTSIDE),
    *(State.CANCELLED, State.MARKED_DONE, State.SUCCEEDED, State.NOT_NEEDED, State.PLANNED),
)
# `Tally.delays` counts the tasks done within each of these many seconds, and then the rest.
DELAYS = (60, 600, 3600, 24 * 3600)
FINISHED = (State.SUCCEEDED, State.MARKED_DONE)


@dataclass(slots=True)
class Tally:
    states: Counter[str] = field(default_factory=Counter)
    versions: set[int] = field(default_factory=set)  # the numbers of those that succeeded
    moved: int = 0  # open tasks whose time a person changed
    held: int = 0  # open tasks that are flagged for a person

    # The rest is filled in only when timings are asked for.
    on_time: int = 0
    done_late: int = 0
    overdue: int = 0
    delays: Counter[int] = field(default_factory=Counter)  # by place in DELAYS
    last_done: float | None = None
    runs: int = 0
    run_total: float = 0
    shortest: float | None = None
    longest: float | None = None

    def of(self, *states: str) -> int:
        return sum(self.states.get(state, 0) for state in states)

    @property
    def total(self) -> int:
        return self.states.total()

    @property
    def due(self) -> int:
        return self.total - self.of(State.PLANNED)

    @property
    def done(self) -> int:
        return self.of(*DONE)

    @property
    def holes(self) -> int:
        return self.of(*OPEN)

    @property
    def late(self) -> int:
        return self.done_late + self.overdue

    @property
    def share_done(self) -> float | None:
        return self.done / self.due if self.due else None

    @property
    def share_on_time(self) -> float | None:
        """Of the tasks that have a `due_within`, and are either done or past it."""
        return self.on_time / judged if (judged := self.on_time + self.late) else None

    @property
    def average(self) -> float | None:
        return self.run_total / self.runs if self.runs else None

    @property
    def worst(self) -> str:
        return next(state for state in WORST_FIRST if self.states.get(state))

    @classmethod
    def sum(cls, parts: Iterable["Tally"]) -> "Tally":
        whole = cls()
        for part in parts:
            whole.states.update(part.states)
            whole.delays.update(part.delays)
            whole.versions |= part.versions
            for name in ("moved", "held", "on_time", "done_late", "overdue"):
                setattr(whole, name, getattr(whole, name) + getattr(part, name))
            whole._add_runs(part)
            whole._done_at(part.last_done)
        return whole

    def _add_runs(self, other: Any) -> None:
        if other.runs:
            self.shortest = other.shortest if self.shortest is None else min(self.shortest, other.shortest)
            self.longest = max(self.longest or 0, other.longest)
            self.runs += other.runs
            self.run_total += other.run_total

    def _done_at(self, instant: float | None) -> None:
        self.last_done = max(self.last_done or 0, instant or 0) or None

    def _judge(self, state: str, late: int, in_time: int) -> None:
        if state in FINISHED:
            self.done_late += late
            self.on_time += in_time
        elif state in TIMED:
            self.overdue += late


def tally(
    question: Question, edges: Sequence[int] = (), *, by_routine: bool = True, timings: bool = False
) -> defaultdict[tuple[int, int], Tally]:
    """By routine id (0 unless `by_routine`) and stretch. A stretch runs from one of the `edges` up to the next.

    Without edges, the question's range is stretch 0.
    """
    first, stop, now = question.first, question.stop, question.now.timestamp()
    edges = [min(max(edge, first), stop) for edge in edges] or [first, stop]
    found: defaultdict[tuple[int, int], Tally] = defaultdict(Tally)
    if edges[0] >= edges[-1]:
        return found
    question = replace(question, start=moment(edges[0]), end=moment(edges[-1] - 1))
    with snapshot():
        window_start = Window.current(question.now).start.timestamp()
        groups = _count_singles(question, edges, window_start, by_routine, timings)
        spans = rows.read_spans(question.routine_ids, edges[0], edges[-1])
        series = list(rows.computed(question))
    for group in (group for group in groups if group.state in question.states):
        _add_group(found[group.routine_id, group.stretch], group, timings)
    many = [(row, Times.loads(row.span or "")) for row in spans]
    many += [(rows.computed_row(each, gap), gap.times) for each, _, gaps in series for gap in join_gaps(gaps)]
    for row, all_times in many:
        for state, times in rows.by_state(row, all_times, window_start, now):
            for stretch, part in _stretches(times, edges) if state in question.states else ():
                _add_span(found[row.routine_id if by_routine else 0, stretch], row, state, part, now, timings)
    return found


def _count_singles(
    question: Question, edges: Sequence[int], window_start: float, by_routine: bool, timings: bool
) -> list[Any]:
    now, due_at = question.now.timestamp(), rows.due_at()
    stretches = ",".join(f"({index},{start},{end})" for index, (start, end) in enumerate(pairwise(edges)))
    keys = {
        "routine_id": "t.routine_id" if by_routine else "0 + 0",
        "stretch": "s.place",
        "state": f"""CASE WHEN t.state <> 'waiting' THEN t.state WHEN t.run_at > {now!r} THEN 'planned'
            WHEN t.scheduled_for < {window_start!r} AND NOT {rows.ASKED_FOR} THEN '{OUTSIDE}' ELSE t.state END""",
    }
    figures = {"total": "count(*)"}
    if timings:
        delay = f"COALESCE(t.completed_at, {now!r}) - {due_at}"
        bands = " ".join(f"WHEN delay <= {most} THEN {index}" for index, most in enumerate(DELAYS))
        keys |= {
            "band": f"CASE {bands} WHEN delay IS NOT NULL THEN {len(DELAYS)} END",
            "late": "delay > due_within",
        }
        figures |= {"last_done": "max(completed_at)", "runs": "count(run_time)", "run_total": "sum(run_time)"}
        figures |= {"shortest": "min(run_time)", "longest": "max(run_time)"}
        columns = f"""t.completed_at, t.completed_at - t.started_at AS run_time,
            CASE WHEN NOT t.folded THEN {delay} END AS delay,
            (SELECT due_within FROM routines_routineversion WHERE id = t.governed_by_id) AS due_within"""
    else:
        columns = f"""t.version_id, t.flag IS NOT NULL AS held,
            t.adhoc_id IS NOT NULL AND {due_at} <> t.scheduled_for AS moved"""
        keys |= {"version_id": "version_id", "held": "held", "moved": "moved"}
        figures |= {"version": "(SELECT number FROM routines_routineversion WHERE id = version_id)"}
    inner = ", ".join(f"{keys.pop(name)} AS {name}" for name in ("routine_id", "stretch", "state"))
    outer = ", ".join(f"{value} AS {name}" for name, value in (keys | figures).items())
    places = ",".join(str(place) for place in range(1, len(keys) + 4))
    return sql.select(
        f"""WITH s(place, first, stop) AS (VALUES {stretches})
            SELECT routine_id, stretch, state, {outer} FROM (
                SELECT {inner}, {columns} FROM s CROSS JOIN checklist_task t
                WHERE t.scheduled_for >= s.first AND t.scheduled_for < s.stop AND t.span IS NULL
                  AND {rows.of_routines(question.routine_ids)}
            ) task GROUP BY {places}""",
        [],
    )


def _add_group(into: Tally, group: Any, timings: bool) -> None:
    state, total = group.state, group.total
    into.states[state] += total
    if not timings:
        if state == State.SUCCEEDED:
            into.versions.add(group.version)
        into.moved += total if group.moved else 0
        into.held += total if group.held and state in OPEN else 0
        return
    if group.late is not None:
        into._judge(state, *((total, 0) if group.late else (0, total)))
    if state in FINISHED and group.band is not None:
        into.delays[group.band] += total
        into._done_at(group.last_done)
    if state == State.SUCCEEDED:
        into._add_runs(group)


def _stretches(times: Times, edges: Sequence[int]) -> Iterator[tuple[int, Times]]:
    _, times = times.split(edges[0])
    while times and times.first < edges[-1]:
        index = bisect_right(edges, times.first)
        part, times = times.split(edges[index])
        yield index - 1, part


def _add_span(into: Tally, row: Row, state: str, times: Times, now: float, timings: bool) -> None:
    total = len(times)
    into.states[state] += total
    if not timings:
        if state == State.SUCCEEDED:
            into.versions.add(row.version)
        into.held += total if row.flag and state in OPEN else 0
        return

    def before(instant: float) -> int:
        return sum(bisect_left(part, instant) for part in times.ranges)

    if (limit := rows.late_before(row, state, now)) is not None:
        into._judge(state, before(limit), total - before(limit))
    if state in FINISHED and row.completed_at:
        slower = [total, *(before(row.completed_at - most) for most in DELAYS), 0]
        into.delays += Counter({band: more - fewer for band, (more, fewer) in enumerate(pairwise(slower))})
        into._done_at(row.completed_at)
