"""English names of weekdays, months, dates and times."""

import re
from collections.abc import Iterable
from datetime import date

WEEKDAY_CODES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def listed(items: Iterable[object], last: str = "and") -> str:
    *most, final = map(str, items)
    return f"{', '.join(most)} {last} {final}" if most else final


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def day_and_month(month: int, day: int) -> str:
    return f"{day} {MONTH_NAMES[month - 1]}"


def full_date(day: int) -> str:
    when = date.fromordinal(day)
    return f"{day_and_month(when.month, when.day)} {when.year}"


def clock_time(second: int) -> str:
    text = f"{second // 3600:02}:{second // 60 % 60:02}"
    return f"{text}:{second % 60:02}" if second % 60 else text


def clock_seconds(text: str) -> int | None:
    """The seconds in H:MM or H:MM:SS, however many hours that is."""
    found = re.fullmatch(r"([0-9]{1,5}):([0-5][0-9])(?::([0-5][0-9]))?", text)
    return int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3] or 0) if found else None


def time_length(seconds: int) -> str:
    """Such as "90 minutes": in the largest unit, up to hours, that counts it exactly."""
    size, unit = next(u for u in ((3600, "hour"), (60, "minute"), (1, "second")) if seconds % u[0] == 0)
    return f"{seconds // size} {unit}{'s' * (seconds != size)}"


def every(step: int) -> str:
    return f"every {time_length(step).removeprefix('1 ')}"
