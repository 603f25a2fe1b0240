"""`{rows}`, `{routine}`, `{period}` and `{scheduled_for:month}` in an operator's text."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, override

from routines.formats import Formats

# `{{name}}` stands for the text `{name}`.
FIELD = re.compile(r"\{(?P<plain>\{\w+\})\}|\{(?P<name>\w+)(?::(?P<format>[^{}\s][^{}]*))?\}")
DATE_CODE = re.compile(r"%-(?P<unpadded>[deHIjmMSUVWy])|%[^A-Za-z%]*[EO]?[A-Za-z%]?")
NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\0-\x1f\x7f]|\A[. ]+\Z')

# What every text can hold besides values, with the words for a menu.
BUILT_IN = {
    "routine": gettext_lazy("The routine’s name"),
    "period": gettext_lazy("The period, in words"),
    "scheduled_for": gettext_lazy("When the task was due"),
    "period_start": gettext_lazy("The start of the period"),
    "period_last_day": gettext_lazy("The last day of the period"),
    "period_end": gettext_lazy("The end of the period"),
}
DATES = ("scheduled_for", "period_start", "period_last_day", "period_end")
EXAMPLE_TIME = datetime(2027, 3, 31, 18, tzinfo=UTC)
# These go into file names, so they are the same whoever is reading. A mail asks for its own `wording` of three.
WORDED = {"words": "date", "weekday": "weekday", "month_name": "month_year"}
FORMATS: dict[str, Callable[[date], str]] = {
    "date": lambda at: f"{at:%Y-%m-%d}",
    "digits": lambda at: f"{at:%Y%m%d}",
    "words": lambda at: f"{at.day} {at:%B %Y}",
    "weekday": lambda at: f"{at:%A}",
    "week": lambda at: f"{at.isocalendar().year}-W{at.isocalendar().week:02}",
    "month": lambda at: f"{at:%Y-%m}",
    "month_name": lambda at: f"{at:%B %Y}",
    "quarter": lambda at: f"{at.year}-Q{(at.month + 2) // 3}",
    "year": lambda at: f"{at:%Y}",
    "time": lambda at: f"{at:%H:%M}",
    "stamp": lambda at: f"{at:%Y-%m-%d_%H%M%S}",
}


def built_in_values(
    routine: str, scheduled_for: datetime, start: datetime, end: datetime, *, wording: Formats | None = None
) -> dict[str, Any]:
    return {
        "routine": routine,
        "period": period_in_words(start, end, wording),
        "scheduled_for": scheduled_for,
        "period_start": start,
        "period_last_day": max(start, end - timedelta(seconds=1)).date(),
        "period_end": end,
    }


def strftime(at: date, style: str) -> str:
    """Python's own refuses `%-d` and `%s` on Windows, and on Linux its `%s` ignores the time's zone."""

    def written(code: re.Match[str]) -> str:
        if code["unpadded"]:
            return str(int(at.strftime("%" + code["unpadded"])))
        if code[0] == "%s":
            return str(int((at if isinstance(at, datetime) else datetime.combine(at, time())).timestamp()))
        try:
            return at.strftime(code[0])
        except ValueError:  # from Windows. Linux leaves a code that it does not know as it is.
            return code[0]

    return DATE_CODE.sub(written, style)


def _written(at: date, style: str, wording: Formats | None) -> str:
    return wording.date(at, WORDED[style]) if wording and style in WORDED else FORMATS[style](at)


def period_in_words(start: datetime, end: datetime, wording: Formats | None = None) -> str:
    """Such as "March 2027" or "1 March 2027 to 7 March 2027". It reads the same whenever the task is run."""
    if start == end:
        return _written(start, "words", wording)
    if start.time() == end.time() == time():
        style = "month_name" if start.day == end.day == 1 else "words"
        first, last = (_written(at, style, wording) for at in (start, end - timedelta(days=1)))
    else:
        clock = wording.clock if wording else FORMATS["time"]
        first, last = (_written(at, "words", wording) + " " + clock(at) for at in (start, end))
    with override(wording.language if wording else None):
        return first if first == last else _("%(start)s to %(end)s") % {"start": first, "end": last}


def template_problem(text: str) -> str | None:
    """What is wrong whatever values the task will have."""
    for match in FIELD.finditer(text):
        name, style = match["name"], match["format"]
        if style and name not in DATES:
            return _("%s cannot have a format: only dates can.") % match[0]
        if style and style not in FORMATS and "%" not in style:
            message = _("“%(format)s” is not a date format. Use one of %(formats)s.")
            return message % {"format": style, "formats": ", ".join(FORMATS)}
    return None


def values_in(text: str) -> list[str]:
    """The names of the values that a task must have for this text to be filled in."""
    names = dict.fromkeys(match["name"] for match in FIELD.finditer(text))
    return [name for name in names if name and name not in BUILT_IN]


def fill_template(
    text: str, values: Mapping[str, Any], *, file_name: bool = False, wording: Formats | None = None
) -> str:
    """Fill it in, in one pass, so that nothing in a value is taken for a placeholder. KeyError names one it lacks."""

    def replacement(match: re.Match[str]) -> str:
        if match["plain"]:
            return match["plain"]
        value, style = values[match["name"]], match["format"]
        if isinstance(value, date):
            usual = "%Y-%m-%d %H:%M" if isinstance(value, datetime) else "%Y-%m-%d"
            value = _written(value, style, wording) if style in FORMATS else strftime(value, style or usual)
            value = value.replace(":", ".") if file_name else value
        return NOT_IN_A_FILE_NAME.sub("_", value) if file_name else value

    return FIELD.sub(replacement, text)


def template_in_words(text: str) -> str:
    """For reading before there is a task: each placeholder becomes what it stands for, in brackets."""

    def replacement(match: re.Match[str]) -> str:
        if match["plain"]:
            return match["plain"]
        name = match["name"]
        words = BUILT_IN.get(name) or name.replace("_", " ")
        if match["format"] and name in DATES:
            example = fill_template(match[0], {name: EXAMPLE_TIME})
            words = _("%(time)s, written as %(example)s") % {"time": words, "example": example}
        return f"‹{words}›"

    return FIELD.sub(replacement, text)
