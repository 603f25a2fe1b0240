"""What a calendar shows on each day: tasks at the time when they run, and frequent routines summarised."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from checklist.reports.lines import Line, each_task, moved_tasks
from checklist.reports.question import OUTSIDE, Question
from checklist.reports.tally import WORST_FIRST, tally
from checklist.states import State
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
    line: Line | None = None

    @property
    def at(self) -> datetime | None:
        return self.line and moment(self.line.due_at)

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
                entries.append(Entry(routine=routine, state=figures.worst, count=figures.total))
    return days


def most_notable(days: list[list[Entry]], room: int) -> list[tuple[list[Entry], list[Entry]]]:
    """For each day the entries that fit, and the rest. Failed and moved tasks come first, then rare routines."""
    often = Counter(entry.routine.pk for entries in days for entry in entries)

    def dullness(entry: Entry) -> tuple[bool, bool, bool, int]:
        return entry.state != State.FAILED, not entry.moved_from, not entry.line, often[entry.routine.pk]

    split = []
    for entries in days:
        kept = set(sorted(entries, key=dullness)[: room - 1] if len(entries) > room else entries)
        split.append(
            ([each for each in entries if each in kept], [each for each in entries if each not in kept])
        )
    return split


def worst(entries: Sequence[Entry]) -> str:
    return min((entry.state for entry in entries), key=WORST_FIRST.index)
