"""Lists of days: weekdays, dates, places in a period, and days counted on from any of those."""

from dataclasses import dataclass, replace

from routines.schedule.counted_days import Nth, Offset
from routines.schedule.days import EVERY_DAY, Dates, Days, Months, Season, Selection, Weekdays
from routines.schedule.english.date_phrases import (
    Written,
    check_date,
    is_day_number,
    read_date,
    read_months,
    read_year,
)
from routines.schedule.english.nth_phrases import KINDS, UNSAID, is_ordinal, is_plural, pop_ordinal, read_nth
from routines.schedule.english.vocabulary import MONTHS as MONTH_WORDS
from routines.schedule.english.vocabulary import WEEKDAYS
from routines.schedule.english.words import Words
from routines.schedule.errors import ScheduleError
from routines.schedule.periods import MONTHS, month_start

_DEEPEST = 3


@dataclass(frozen=True, kw_only=True)
class DayList:
    """`dated` says that a day and month were written as a date; `every` that the list began with that word."""

    days: tuple[Days, ...]
    dated: bool = False
    every: bool = False


def read_days(words: Words, *, every: bool = False, condition: bool = False) -> DayList | None:
    """A `condition` (after "except" or "only") may also use "or", and name months."""
    start = words.at
    groups: list[list[Days]] = []
    dated = loose = False
    while True:
        before = words.at
        joined = words.take("and", *(["or"] if condition else [])) if groups else "and"
        comma = words.peek().after_comma
        if groups and not joined and (not comma or words.meaning() in ("from", "between", "at", "in")):
            if comma and condition and words.meaning() == "in":
                raise ScheduleError(
                    f"“{words.since(start)}, in …” is unclear. Join them with “and”, or put “in” first."
                )
            break
        again = every and (not groups or words.take("every"))
        term_start = words.at
        term = _condition(words) if condition else _term(words, "every" if again else "", 0)
        if term is None:
            words.at = before
            break
        dated |= any(map(is_yearly_date, term)) and "in" not in (
            w.meaning for w in words.words[term_start : words.at]
        )
        loose = not joined and _sort_of(term[0]) != _sort_of(groups[-1][-1]) and term != groups[-1]
        groups.append(term)
    if not groups:
        return None
    days = _share_period([days for group in groups for days in group])
    if loose and not condition:
        raise ScheduleError(
            f"“{words.since(start)}” is unclear. Write “and” for both kinds of day, or “only on” to narrow them."
        )
    if dated and any(isinstance(each, Dates) for each in days):
        raise ScheduleError(
            f"In “{words.since(start)}”, only some dates have a year. Give each one its year."
        )
    return DayList(days=_merged(days), dated=dated, every=every)


def is_yearly_date(days: Days) -> bool:
    return isinstance(days, Nth) and days.kind == EVERY_DAY and bool(days.months) and min(days.positions) > 0


def _sort_of(days: Days) -> object:
    """Days of one sort can be listed with commas alone. "Weekdays, Monday to Thursday" could mean either."""
    return type(days) if isinstance(days, Nth | Dates) else days


def _share_period(days: list[Days]) -> list[Days]:
    """In "first Monday and last Friday of the quarter", the period at the end is meant for both."""
    for at in reversed(range(len(days) - 1)):
        this, following = days[at : at + 2]
        if isinstance(this, Nth) and this.unit is UNSAID and isinstance(following, Nth):
            days[at] = replace(this, unit=following.unit, months=following.months)
    return days


def _merged(days: list[Days]) -> tuple[Days, ...]:
    weekdays = frozenset(number for each in days if isinstance(each, Weekdays) for number in each.numbers)
    return tuple(dict.fromkeys(Weekdays(weekdays) if isinstance(each, Weekdays) else each for each in days))


def _condition(words: Words) -> list[Days] | None:
    start = words.at
    words.take("in", "from", "between")
    if words.meaning() in MONTH_WORDS and not is_day_number(words, 1):
        words.at = start
        return [months_with_year(words)]
    words.at = start
    term = _term(words, "", 0)
    if term and words.meaning() == "in" and words.meaning(1) in MONTH_WORDS and not words.peek().after_comma:
        words.pop()
        return [Selection(picks=tuple(term), limits=(Months(read_months(words)),))]
    return term


def months_with_year(words: Words) -> Months | Dates:
    """ "In March and June", "from March to June", "between March and June" or "in March 2027"."""
    start = words.at
    opening = words.take("in", "from", "between")
    if opening == "between" and words.meaning(1) == "and":
        words.peek(1).meaning = "to"
    months = read_months(words)
    while opening == "in" and words.meaning(2) in MONTH_WORDS and words.take_all("and", "in"):
        months |= read_months(words)
    if opening in ("from", "between") and len(months) == 1:
        raise ScheduleError(f"“{words.since(start)}” needs an end (“from March to June”) or a full date.")
    if not (year := read_year(words)):
        return Months(months)
    check_date(Written(year, 1, 1), words.since(start))
    if len(months) != max(months) - min(months) + 1:
        raise ScheduleError(f"“{words.since(start)}” is unclear. Write the first and the last date in full.")
    return Dates(month_start(year * 12 + min(months) - 1), month_start(year * 12 + max(months)) - 1)


def _term(words: Words, opening: str, depth: int) -> list[Days] | None:
    start = words.at
    opening = words.take("on", "at", "from", "between") or opening
    if opening == "on" and words.meaning(1) not in ("other", "#number") and words.take("every"):
        opening = "every"
    if words.meaning(1) in KINDS:
        words.take("a")
    found = (
        _offset(words, opening, depth)
        or _dates(words, opening)
        or read_nth(words, opening)
        or _plain(words, opening)
    )
    if not found:
        words.at = start
    return found


def _offset(words: Words, opening: str, depth: int) -> list[Days] | None:
    """ "3 working days before month end", "the Friday after the second Tuesday"."""
    start = words.at
    last = words.take("last")
    if is_ordinal(words) or words.meaning() == "#number":
        count, counted = pop_ordinal(words), True
    else:
        # "Fridays after the 15th" and "every Friday after the 15th" are many days, not one.
        count, counted = 1, bool(last or words.take("next")) or not (is_plural(words) or opening == "every")
    word = words.pop().meaning
    inclusive = words.take_all("on", "or")
    way = words.take("before", "after")
    if (
        way
        and counted
        and (word in KINDS or word == "week")
        and depth < _DEEPEST
        and not (last and way == "after")
    ):
        text = words.since(start)
        sources = _term(words, "", depth + 1)
        if sources and len(sources) == 1 and not isinstance(sources[0], Season):
            if not 1 <= count <= 60 or (inclusive and word in ("day", "week")):
                raise ScheduleError(f"“{text}” cannot be counted. Use a number from 1 to 60.")
            count *= (7 if word == "week" else 1) * (1 if way == "after" else -1)
            return [
                Offset(source=sources[0], count=count, kind=KINDS.get(word, EVERY_DAY), inclusive=inclusive)
            ]
    words.at = start
    return None


def _dates(words: Words, opening: str) -> list[Days] | None:
    start = words.at
    month_first = words.meaning() in MONTH_WORDS
    first = read_date(words)
    if first is None:
        return None
    if span := read_date_range(words, first, opening, start):
        return [span]
    more_months = words.meaning(1 if words.meaning() in ("and", "to") else 0) in MONTH_WORDS
    if opening in ("from", "between") or (more_months and not month_first and not first.year):
        # Either no day, or one for read_nth, which takes "1 March and September".
        words.at = start
        return None
    dates = [first]
    while month_first and not first.year and (day := _another_day(words)):
        dates.append(first._replace(day=day))
    year = first.year or (read_year(words) if month_first else 0)
    for date in dates:
        check_date(date._replace(year=year), words.since(start))
    if year:
        return [Dates(day, day) for day in (date._replace(year=year).ordinal for date in dates)]
    return [
        Nth(positions=frozenset(date.day for date in dates), unit=MONTHS, months=frozenset({first.month}))
    ]


def _another_day(words: Words) -> int:
    """The 15 in "March 1 and 15"."""
    ahead = 1 if words.meaning() == "and" else 0
    listed = ahead or words.peek().after_comma
    if (
        listed
        and is_day_number(words, ahead)
        and words.meaning(ahead + 1) not in ("of", "to", *MONTH_WORDS, *KINDS)
    ):
        words.at += ahead
        return words.pop().value
    return 0


def read_date_range(words: Words, first: Written, opening: str, start: int) -> Dates | Season | None:
    """The rest of "24 December to 2 January" or "March 1 to 5, 2027", once the first date is read."""
    before = words.at
    link = words.take(
        "to", *(["until"] if opening == "from" else []), *(["and"] if opening == "between" else [])
    )
    last = read_date(words) if link else None
    if link and not last and not first.year and is_day_number(words):
        day = words.pop().value
        last = Written(read_year(words), first.month, day)
        check_date(last, words.since(start))
    if not last:
        words.at = before
        return None
    words.take("inclusive")
    if not first.year and not last.year:
        return Season(first[1:], last[1:])
    wraps = last[1:] < first[1:]
    first = first._replace(year=first.year or last.year - wraps)
    last = last._replace(year=last.year or first.year + wraps)
    for date in (first, last):
        check_date(date, words.since(start))
    if last < first:
        raise ScheduleError(f"“{words.since(start)}” ends before it starts.")
    return Dates(first.ordinal, last.ordinal)


def _plain(words: Words, opening: str) -> list[Days] | None:
    """Weekdays by name, or every day of a kind."""
    word = words.meaning()
    if word not in KINDS or word == "day" or words.meaning(1) in ("before", "after"):
        return None
    found = _weekdays(words, opening) if word in WEEKDAYS else KINDS[words.pop().meaning]
    if found is None or (opening in ("from", "between") and word not in WEEKDAYS):
        return None
    # "Every Monday of the month" says no more than "every Monday".
    spare = ("week", "month", "year") if opening == "every" else ("week",)
    ahead = 2 if words.meaning(1) == "every" else 1
    if words.meaning() in ("of", "in") and words.meaning(ahead) in spare:
        words.at += ahead + 1
    return [found]


def _weekdays(words: Words, opening: str) -> Weekdays | None:
    numbers: set[int] = set()
    while True:
        start = words.at
        if numbers:
            words.take("and")
        if words.meaning() not in WEEKDAYS or (numbers and words.meaning(1) in ("before", "after")):
            words.at = start
            return Weekdays(frozenset(numbers))
        first = last = WEEKDAYS[words.pop().meaning]
        links = ("to", "until", "and") if opening == "between" else ("to", "until")
        if words.meaning() in links and words.meaning(1) in WEEKDAYS:
            words.pop()
            last = WEEKDAYS[words.pop().meaning]
            if last == first:
                raise ScheduleError(f"“{words.since(start)}” can mean one day or all seven. Write which.")
            words.take("inclusive")
        elif opening in ("from", "between"):
            return None
        opening = ""
        numbers |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
