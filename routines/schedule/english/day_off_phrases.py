"""A rule's own choice of what to do on a day off."""

from routines.schedule.days import DAYS_OFF, HOLIDAYS, WEEKEND, Days
from routines.schedule.english.words import Found, Words
from routines.schedule.rule import DayOff


def read_even(words: Words) -> Found:
    words.pop()
    words.take("on", "at", "if")
    if (days := _days_off(words)) is None:
        words.expected("“on days off”")
    return {"day_off": DayOff(choice="run", days=days)}


def read_move(words: Words) -> Found:
    """ "Or the working day before", with "if it is a holiday" and the like before or after it."""
    days = _if_off(words)
    opened = [words.take("or", "but"), words.take("run", "moved"), words.take("to", "on")]
    if words.meaning() in ("previous", "next") and words.meaning(1) == "workday":
        choice = "before" if words.pop().meaning == "previous" else "after"
        words.pop()
    elif words.take("workday"):
        choice = words.take("before", "after")
    elif opened[0] and words.take_all("last", "workday", "before"):
        choice = "before"
    elif opened[0] and words.peek().value == 1 and words.take_all("#ordinal", "workday", "after"):
        choice = "after"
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
    kinds: set[str] = set()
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
