"""A line as clauses, in whatever order they were written. Every word belongs to exactly one."""

from collections.abc import Callable
from typing import Any, NamedTuple

from routines.schedule.clock import DAY
from routines.schedule.days import DAYS_OFF, HOLIDAYS, WEEKEND, Dates, Days, Season
from routines.schedule.english.date_phrases import Written, check_date, is_day_number, read_date, read_year
from routines.schedule.english.day_phrases import months_with_year, read_date_range, read_days
from routines.schedule.english.interval_phrases import Repeat, read_frequency, read_interval
from routines.schedule.english.time_phrases import (
    PARTS_OF_DAY,
    Time,
    read_hours,
    read_marks,
    read_time,
    read_times,
)
from routines.schedule.english.vocabulary import MONTHS
from routines.schedule.english.words import Words
from routines.schedule.errors import ScheduleError
from routines.schedule.periods import DAYS, YEARS
from routines.schedule.rule import DayOff


class Clause(NamedTuple):
    """`slot` is the part of a rule that it fills, and decides the type of `value`."""

    slot: str
    value: Any
    text: str
    after_and: bool


class Moment(NamedTuple):
    """A rule's own first or last moment. `after_at` says that the time was written as "at 9:00"."""

    day: int
    time: Time | None = None
    after_at: bool = False
    included: bool = True


Found = dict[str, Any] | None


def read_clauses(line: str) -> list[Clause]:
    words = Words(line)
    clauses: list[Clause] = []
    while words.meaning():
        if words.take("run") and not words.meaning():
            words.expected("when it runs")
        after_and = bool(clauses and words.take("and"))
        start = words.at
        for reader in _READERS.get(words.meaning(), ()) + _ANYWHERE:
            if found := reader(words):
                break
            words.at = start
        else:
            _refuse(words)
        text = words.since(start)
        clauses += [
            Clause(slot, value, text, after_and and not n) for n, (slot, value) in enumerate(found.items())
        ]
    return clauses


def _refuse(words: Words) -> None:
    wanted = {
        "every": "how often or which day, such as “2 weeks” or “Monday”,",
        "at": "a time, such as 9:00,",
        "on": "a day, such as “Monday” or “the 15th”,",
        "in": "a month",
        "from": "a range, such as “9:00 to 17:00”, or a date",
        "between": "a range, such as “9:00 and 17:00”,",
    }.get(words.meaning())
    if wanted:
        words.pop()
    words.expected(wanted or "how often, a day or a time")


def _interval(words: Words) -> Found:
    frequency = read_frequency(words)
    interval = frequency[1] if frequency else read_interval(words)
    if interval is None:
        return {"once": True} if words.take("once") else None
    found = {"step" if isinstance(interval, int) else "repeat": interval}
    return found | {"frequency": frequency} if frequency else found


def _every(words: Words) -> Found:
    """ "Every" before something that is no interval: "every Monday", "every March", "every evening"."""
    if words.take("nightly"):
        return {"repeat": Repeat(DAYS, 1), "part": "night"}
    words.pop()
    if words.meaning() in PARTS_OF_DAY:
        return {"repeat": Repeat(DAYS, 1), "part": words.pop().meaning}
    if words.meaning() in MONTHS and not is_day_number(words, 1):
        return {"repeat": Repeat(YEARS, 1)} | (_months(words) or {})
    days = read_days(words, every=True)
    return {"days": days} if days else None


def _days(words: Words) -> Found:
    days = read_days(words)
    return {"days": days} if days else None


def _part_of_day(words: Words) -> Found:
    words.take("in", "at")
    return {"part": words.pop().meaning} if words.meaning() in PARTS_OF_DAY else None


def _months(words: Words) -> Found:
    if words.meaning() == "in" and words.meaning(1) == "#number":
        words.pop()
        if not (year := read_year(words)):
            return None
        check_date(Written(year, 1, 1), str(year))
        return _span(Dates(Written(year, 1, 1).ordinal, Written(year, 12, 31).ordinal))
    words.take("of")
    ahead = 1 if words.meaning() in ("in", "from", "between") else 0
    if words.meaning(ahead) not in MONTHS or (is_day_number(words, ahead + 1) and words.meaning() != "in"):
        return None
    months = months_with_year(words)
    return _span(months) if isinstance(months, Dates) else {"months": months}


def _span(dates: Dates) -> dict[str, Any]:
    return {"first": Moment(dates.first), "last": Moment(dates.last)}


def _times(words: Words) -> Found:
    if marks := read_marks(words):
        return {"marks": marks}
    start = words.at
    words.take("at")
    ranges = []
    while hours := read_hours(words):
        ranges.append(hours)
        start = words.at
        words.take("and")
    words.at = start
    if ranges:
        return {"hours": tuple(ranges)}
    times = read_times(words, figures=bool(words.take("at")) or words.meaning(-1) == "and")
    return {"times": times} if times else None


def _first(words: Words) -> Found:
    start = words.at
    opening = words.pop().meaning
    if opening in ("starting", "start"):
        if words.meaning() == "of":
            return None
        opening = words.take("from") or "from"
        words.take("on")
    before = words.at
    date = read_date(words)
    if date and (span := read_date_range(words, date, opening, start)):
        return {"season": span} if isinstance(span, Season) else _span(span)
    if opening == "between":
        return None
    if date:
        found = {"first": _moment(words, date, start)}
        words.take("onwards")
        return found | (_last(words) or {}) if words.meaning() == "to" else found
    words.at = before
    if marks := read_marks(words):
        return {"marks": marks}
    if time := read_time(words, figures=bool(words.take("at"))):
        words.take("onwards")
        return {"from_time": time}
    return None if words.words[start].meaning == "from" else words.expected("a date, such as 2027-03-01,")


def _last(words: Words) -> Found:
    start = words.at
    words.pop()
    included = not words.take("before")
    words.take("on")
    date = read_date(words) or words.expected("a date (for times of day, “from 9:00 to 17:00”)")
    moment = _moment(words, date, start)._replace(included=included)
    if included:
        words.take("inclusive")
    return {"last": moment}


def _moment(words: Words, date: Written, start: int) -> Moment:
    if not date.year:
        raise ScheduleError(f"“{words.since(start)}” needs a year.")
    before = words.at
    after_at = bool(words.take("at"))
    time = read_time(words, figures=after_at)
    more = words.meaning() in ("and", "to") or words.peek().after_comma
    if time is None or (
        more and words.meaning(words.meaning() in ("and", "to")) in ("#number", "#clock", "noon")
    ):
        # Several times are the rule's own, unless a date follows: "from 1 March 2027 9:00 to 5 March 2027".
        if time is None or words.meaning(2) not in MONTHS:
            words.at = before
            return Moment(date.ordinal)
    if time.second == DAY:
        raise ScheduleError(f"In “{words.since(start)}”, leave the time out or write 23:59:59.")
    return Moment(date.ordinal, time, after_at)


def _except(words: Words) -> Found:
    words.pop()
    words.take("if")
    words.take("itis")
    days = read_days(words, condition=True)
    return (
        {"except": days.days}
        if days
        else words.expected("days or months (to leave out hours, write two ranges)")
    )


def _only(words: Words) -> Found:
    """ "Only on weekdays" and "if it is a Friday". After days or months, "only" just stresses them."""
    start = words.at
    only = words.take("only")
    if only and (months := _months(words)):
        return months
    words.at = start + bool(only)
    words.take("if")
    if not words.take("itis") and not only:
        return None
    if words.meaning() != "at" and (days := read_days(words, condition=True)):
        return {"only": days.days}
    return {"stress": True} if only and words.at == start + 1 else None


def _short_months(words: Words) -> Found:
    return {"clamp": words.pop().meaning == "clampshort"}


def _even(words: Words) -> Found:
    words.pop()
    words.take("on", "at", "if")
    if (days := _days_off(words)) is None:
        words.expected("“on days off”")
    return {"day_off": DayOff(choice="run", days=days)}


def _move(words: Words) -> Found:
    """ "Or the working day before", with "if it is a holiday" and the like before or after it."""
    days = _if_off(words)
    opened = [words.take("or", "but"), words.take("run", "moved"), words.take("to", "on")]
    if words.meaning() in ("previous", "next") and words.meaning(1) == "workday":
        choice = "before" if words.pop().meaning == "previous" else "after"
        words.pop()
    elif words.take("workday"):
        choice = words.take("before", "after")
    else:
        return None
    words.take("instead")
    days = days or _if_off(words)
    return (
        {"day_off": DayOff(choice=choice, days=days or DAYS_OFF)}
        if choice and (days or any(opened[:2]))
        else None
    )


def _if_off(words: Words) -> Days | None:
    start = words.at
    if words.take("if"):
        words.take("itis")
        words.take("on")
        if days := _days_off(words):
            return days
    words.at = start
    return None


def _days_off(words: Words) -> Days | None:
    kinds = set()
    while True:
        start = words.at
        if kinds:
            words.take("and", "or", "/")
        words.take("a")
        if not (kind := words.take("holiday", "weekend", "dayoff")):
            words.at = start
            break
        kinds.add(kind)
    if not kinds:
        return None
    return HOLIDAYS if kinds == {"holiday"} else WEEKEND if kinds == {"weekend"} else DAYS_OFF


def _hours_or_first(words: Words) -> Found:
    start = words.at
    if found := _times(words):
        return found
    words.at = start
    return _first(words)


Reader = Callable[[Words], Found]
_ANYWHERE: tuple[Reader, ...] = (_interval, _times, _part_of_day, _months, _days)
_READERS: dict[str, tuple[Reader, ...]] = {
    "every": (_interval, _every),
    "nightly": (_every,),
    **dict.fromkeys(("from", "between", "starting", "start"), (_hours_or_first,)),
    **dict.fromkeys(("until", "ending"), (_last,)),
    "except": (_except,),
    **dict.fromkeys(("only", "itis"), (_only,)),
    "if": (_move, _only),
    **dict.fromkeys(("or", "but", "moved", "previous", "next", "workday", "on"), (_move,)),
    "even": (_even,),
    **dict.fromkeys(("skipshort", "clampshort"), (_short_months,)),
}
