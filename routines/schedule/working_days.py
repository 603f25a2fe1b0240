"""Which days an office works."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from routines.schedule import public_holidays
from routines.schedule.errors import ScheduleError
from routines.schedule.masks import ones, repeat
from routines.schedule.names import WEEKDAY_NAMES
from routines.schedule.periods import YEARS


@dataclass(frozen=True, kw_only=True)
class WorkingDays:
    """A weekend, the public holidays of a country or market, and an office's own exceptions to both."""

    country: str = ""
    subdivision: str = ""
    market: str = ""
    weekend: frozenset[int] = frozenset({5, 6})
    days_off: frozenset[date] = frozenset()
    working_days: frozenset[date] = frozenset()

    def check(self) -> None:
        if not self.weekend <= set(range(7)):
            raise ScheduleError("The weekend can only hold days from Monday to Sunday.")
        if len(self.weekend) == 7:
            raise ScheduleError("The weekend covers the whole week. Leave at least one working day.")
        if both := self.days_off & self.working_days:
            raise ScheduleError(f"{min(both)} is listed both as a day off and as a working day.")
        public_holidays.check(self.country, self.subdivision, self.market)

    def is_working(self, day: date) -> bool:
        return self.why_off(day) is None

    def why_off(self, day: date) -> str | None:
        if day in self.working_days:
            return None
        if name := self._public(day.year).get(day):
            return name
        if day.weekday() in self.weekend:
            return WEEKDAY_NAMES[day.weekday()]
        return "a day off" if day in self.days_off else None

    def holiday_mask(self, start: int, length: int) -> int:
        """Public holidays and the office's own days off, without the extra working days."""
        days = set(self._own[0])
        if self.country or self.market:
            for year in public_holidays.known_years(YEARS.numbers(start, length)):
                days.update(map(date.toordinal, self._public(year)))
        return _mask(days - self._own[1], start, length)

    def working_mask(self, start: int, length: int) -> int:
        weekends = repeat(sum(1 << weekday for weekday in self.weekend), 7, 1, start, length)
        off = weekends | self.holiday_mask(start, length)
        return (ones(length) & ~off) | _mask(self._own[1], start, length)

    @cached_property
    def _own(self) -> tuple[set[int], set[int]]:
        return set(map(date.toordinal, self.days_off)), set(map(date.toordinal, self.working_days))

    def _public(self, year: int) -> dict[date, str]:
        if not (self.country or self.market):
            return {}
        return public_holidays.in_year(self.country, self.subdivision, self.market, year)


def _mask(days: set[int], start: int, length: int) -> int:
    return sum(1 << (day - start) for day in days if start <= day < start + length)
