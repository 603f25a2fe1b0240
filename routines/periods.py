"""Periods that are a whole day, week, month or quarter, as local dates."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from routines.models import Period, RoutineVersion
from routines.schedule import Schedule
from routines.schedule.clock import instant_of, local, moment
from routines.schedule.periods import DAYS, MONTHS, QUARTERS, WEEKS, Unit

# The unit, and how many of them the period lies before the one that holds the scheduled time.
UNITS: dict[str, tuple[Unit, int]] = {
    Period.PREVIOUS_DAY: (DAYS, 1),
    Period.PREVIOUS_WEEK: (WEEKS, 1),
    Period.PREVIOUS_MONTH: (MONTHS, 1),
    Period.PREVIOUS_QUARTER: (QUARTERS, 1),
    Period.THIS_DAY: (DAYS, 0),
    Period.THIS_WEEK: (WEEKS, 0),
    Period.THIS_MONTH: (MONTHS, 0),
    Period.THIS_QUARTER: (QUARTERS, 0),
}
LONGEST_REACH = timedelta(days=190)  # two tasks about one period are at most two quarters apart


class PeriodDates(NamedTuple):
    """Start included and end not. They are dates, so that March is the same period in every time zone."""

    start: date
    end: date

    def overlaps(self, other: "PeriodDates") -> bool:
        return self.start < other.end and other.start < self.end


def has_whole_periods(version: RoutineVersion) -> bool:
    return version.period in UNITS


def period_rule(version: RoutineVersion) -> tuple[object, ...]:
    """Versions with the same rule give a task the same period."""
    return version.period, version.timezone, version.moving_schedule, version.upgraded_at


def days_of(version: RoutineVersion, instant: float) -> PeriodDates:
    """The period of a task that is scheduled at `instant`."""
    unit, back = UNITS[version.period]
    number = unit.number(moment(instant, version.zone).toordinal())
    if version.moving_schedule:
        if instant < _edge(version, unit, number):
            number -= 1
        elif instant >= _edge(version, unit, number + 1):
            number += 1
    number -= back
    return PeriodDates(date.fromordinal(unit.start(number)), date.fromordinal(unit.start(number + 1)))


def joined_days_of(version: RoutineVersion, instant: float, previous: float | None) -> PeriodDates:
    """`days_of`, but the first period after a change of unit starts where the last of the old unit ended."""
    days, start = days_of(version, instant), version.periods_from
    if start is None or start >= days.end:
        return days
    return PeriodDates(start, days.end) if _is_first(version, previous) or start > days.start else days


def joined_previous(version: RoutineVersion, previous: datetime) -> datetime:
    """Where a period "since the previous task" starts, if that task was about an earlier day, week or the like."""
    if version.periods_from and _is_first(version, previous.timestamp()):
        return moment(midnight(version, version.periods_from))
    return previous


def _is_first(version: RoutineVersion, previous: float | None) -> bool:
    return previous is not None and previous < version.effective_from.timestamp()


def times_about(version: RoutineVersion, days: PeriodDates) -> tuple[int, int]:
    """When the tasks whose periods overlap `days` are scheduled, start included and end not."""
    unit, back = UNITS[version.period]
    first, last = unit.number(days.start.toordinal()), unit.number(days.end.toordinal() - 1)
    return _edge(version, unit, first + back), _edge(version, unit, last + 1 + back)


def _edge(version: RoutineVersion, unit: Unit, number: int) -> int:
    """From when a task counts as due in that week, month or quarter. A day is always the one it is due on."""
    day = unit.start(number)
    if unit is not DAYS and version.moving_schedule:
        moved = _moved_across(version.moving_schedule, version.zone, day)
        if moved and not (version.upgraded_at and moved.task <= version.upgraded_at.timestamp()):
            return moved.edge
    return midnight(version, date.fromordinal(day))


class _Moved(NamedTuple):
    task: int
    edge: int


@lru_cache(maxsize=4096)
def _moved_across(schedule: Schedule, zone: ZoneInfo, day: int) -> _Moved | None:
    """The first time that a day off moved across the start of `day`, and the midnight that keeps it on its own side.

    A day that also has a time of its own stays where it is.
    """
    start = instant_of(day, 0, zone)
    for nearest in filter(None, (schedule.before(start), schedule.after(start - 1))):
        landed = local(nearest, zone)[0]
        opening, closing = instant_of(landed, 0, zone), instant_of(landed + 1, 0, zone)
        first, last = schedule.after(opening - 1) or nearest, schedule.before(closing) or nearest
        if all((schedule.unmoved_day(each) < day) != (landed < day) for each in (first, last)):
            return _Moved(first, opening if landed < day else closing)
    return None


def midnight(version: RoutineVersion, day: date) -> int:
    return int(datetime.combine(day, time(), version.zone).timestamp())
