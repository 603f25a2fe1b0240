"""What a calendar shows on each day: tasks at the time when they run, and frequent routines summarised."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from checklist.reports.lines import Line, each_task, moved_tasks
from checklist.reports.question import OUTSIDE, Question
from checklist.reports.tally import WORST_FIRST, tally
from checklist.states import SETTLED, State
from checklist.times import moment
from routines.models import Routine

MOST_TASKS_A_DAY = 3  # a routine with more on any day is summarised
MOVED_WITHIN = 62 * 24 * 3600  # how far beyond the days shown a settled task may have been moved from
MOVABLE = (State.PLANNED, State.WAITING, State.RETRYING, State.FAILED, OUTSIDE)


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """One task, or all of a frequent routine's on one day."""

    routine: Routine
    state: str
    count: int = 1
    everyday: bool = False  # its routine is on most of the days shown
    line: Line | None = None

    @property
    def moved_from(self) -> datetime | None:
        return (
            moment(self.line.scheduled_for)
            if self.line and self.line.due_at != self.line.scheduled_for
            else None
        )

    @property
    def is_movable(self) -> bool:
        return self.line is not None and self.state in MOVABLE and not self.routine.archived_at


def entries_by_day(
    question: Question, routines: Sequence[Routine], edges: Sequence[int]
) -> list[list[Entry]]:
    by_id = {routine.pk: routine for routine in routines}
    question = replace(question, routine_ids=list(by_id))
    counts, moved = tally(question, edges), moved_tasks(question, MOVED_WITHIN)
    frequent = {pk for (pk, _), figures in counts.items() if figures.total > MOST_TASKS_A_DAY}
    in_place = each_task(replace(question, routine_ids=by_id.keys() - frequent))
    days: list[list[Entry]] = [[] for _ in edges[1:]]

    def day_of(instant: float) -> int:
        return bisect_right(edges, instant) - 1

    lines = [*moved, *(line for line in in_place if line.due_at == line.scheduled_for)]
    for line in sorted(lines, key=lambda line: (line.due_at, line.routine)):
        if edges[0] <= line.due_at < edges[-1]:
            days[day_of(line.due_at)].append(
                Entry(routine=by_id[line.routine_id], state=line.state, line=line)
            )
    for line in moved:
        counts[line.routine_id, day_of(line.scheduled_for)].states -= Counter([line.state])
    for routine in routines:
        for day, entries in enumerate(days if routine.pk in frequent else ()):
            if (figures := counts[routine.pk, day]).total:
                entries.append(Entry(routine=routine, state=worst(+figures.states), count=figures.total))
    often = Counter(pk for entries in days for pk in {entry.routine.pk for entry in entries})
    return [
        [replace(each, everyday=2 * often[each.routine.pk] > len(days)) for each in entries]
        for entries in days
    ]


def most_notable(entries: list[Entry], room: int) -> tuple[list[Entry], list[Entry]]:
    """Those of a day that fit, and the rest. Failed and moved tasks come first, then rare routines."""

    def dullness(entry: Entry) -> tuple[bool, ...]:
        return (
            entry.state != State.FAILED,
            not entry.moved_from,
            entry.everyday,
            entry.state in (*SETTLED, State.PLANNED),
        )

    kept = set(sorted(entries, key=dullness)[: room - 1] if len(entries) > room else entries)
    return [each for each in entries if each in kept], [each for each in entries if each not in kept]


def worst(states: Collection[str]) -> str:
    """Tasks that are still to come do not hide under a tick."""
    state = min(states, key=WORST_FIRST.index)
    return State.PLANNED if state in SETTLED and State.PLANNED in states else state
