"""Days, weeks, months, quarters and years, numbered so that arithmetic can step through them."""

from dataclasses import dataclass
from datetime import date

_DAYS_IN_400_YEARS = 146097


def month_of(day: int) -> int:
    """Months since January of the year 0. The calendar repeats, which keeps this valid past 9999."""
    cycles, rest = divmod(day - 1, _DAYS_IN_400_YEARS)
    when = date.fromordinal(rest + 1)
    return (when.year + 400 * cycles) * 12 + when.month - 1


def month_start(month: int) -> int:
    cycles, rest = divmod(month - 12, 4800)
    return date(rest // 12 + 1, rest % 12 + 1, 1).toordinal() + cycles * _DAYS_IN_400_YEARS


def longest(month: int) -> int:
    """The most days that a month (1 to 12) ever has."""
    return month_start(2000 * 12 + month) - month_start(2000 * 12 + month - 1)


@dataclass(frozen=True, kw_only=True)
class Unit:
    """A length of so many days or so many months."""

    name: str
    days: int = 0
    months: int = 0
    first_weekday: int = 0

    def number(self, day: int) -> int:
        if self.months:
            return month_of(day) // self.months
        return (day - 1 - self.first_weekday) // self.days

    def start(self, number: int) -> int:
        if self.months:
            return month_start(number * self.months)
        return number * self.days + 1 + self.first_weekday

    def numbers(self, start: int, length: int) -> range:
        """The periods that hold any of `length` days from `start`."""
        return range(self.number(start), self.number(start + length - 1) + 1)

    @property
    def most_days(self) -> int:
        return self.days or {1: 31, 3: 92, 12: 366}[self.months]


DAYS = Unit(name="day", days=1)
WEEKS = Unit(name="week", days=7)
MONTHS = Unit(name="month", months=1)
QUARTERS = Unit(name="quarter", months=3)
YEARS = Unit(name="year", months=12)
