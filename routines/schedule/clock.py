"""Between instants and the wall clock. A day is a date's ordinal, an instant whole UTC seconds."""

from bisect import bisect_left
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

MINUTE = 60
HOUR = 3600
DAY = 86400
EPOCH = date(1970, 1, 1).toordinal()
# Every time lies in [EARLIEST, LATEST), so that it is a valid datetime in any zone and on any system.
EARLIEST = 0
LATEST = (date(9999, 12, 30).toordinal() - EPOCH) * DAY
_START = datetime(1970, 1, 1, tzinfo=UTC)


def moment(instant: float, zone: tzinfo = UTC) -> datetime:
    """As `datetime.fromtimestamp`, which on Windows fails before 1970 and after the year 3000."""
    at = _START + timedelta(0, instant)
    return at if zone is UTC else at.astimezone(zone)


def midnight(day: int) -> int:
    """The start of a day in seconds since 1970 on the wall clock, before any offset is taken off."""
    return (day - EPOCH) * DAY


def offset_at(instant: int, zone: ZoneInfo) -> int:
    return _seconds(moment(instant, zone).utcoffset())


def local(instant: int, zone: ZoneInfo) -> tuple[int, int]:
    """The day and the second of that day which the wall clock shows."""
    days, second = divmod(instant + offset_at(instant, zone), DAY)
    return days + EPOCH, second


class DayClock(NamedTuple):
    """How one day's seconds become instants: `early + second` before `change`, `late + second` from it on."""

    early: int
    late: int
    change: int

    def instant(self, second: int) -> int:
        """A time that occurs twice is its first pass; one that does not exist is the end of the gap."""
        if self.early + second < self.change:
            return self.early + second
        return max(self.late + second, self.change)


@lru_cache(maxsize=4096)
def day_clock(day: int, zone: ZoneInfo) -> DayClock:
    start, when = midnight(day), date.fromordinal(day)
    before = _seconds(datetime(when.year, when.month, when.day, tzinfo=zone).utcoffset())
    after = _seconds(datetime(when.year, when.month, when.day, 23, 59, 59, tzinfo=zone, fold=1).utcoffset())
    change = start - before
    if before != after:
        around = range(start - max(before, after) - HOUR, start + DAY - min(before, after))
        change = around.start + bisect_left(around, True, key=lambda at: offset_at(at, zone) == after)
    return DayClock(start - before, start - after, change)


def instant_of(day: int, second: int, zone: ZoneInfo) -> int:
    """The instant of a wall clock time, where `second` may reach into the next day."""
    day += second // DAY
    return LATEST if midnight(day) > LATEST else day_clock(day, zone).instant(second % DAY)


def _seconds(offset: timedelta | None) -> int:
    return int(offset.total_seconds()) if offset else 0
