"""Values from cells as Excel stores and people type them. Each reader raises ValueError with the reason."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from dateutil import parser
from django.utils.translation import gettext as _

from routines.schedule.names import clock_seconds

# Excel writes TRUE and FALSE in its own language.
_YES = (
    "true yes y 1 x on ✓ ✔ wahr ja vrai oui verdadero sí si sì vero verdadeiro sim waar sant sand sann tosi"
)
_NO = "false no n 0 off falsch nein faux non falso não onwaar nee nej falskt falsk usann epätosi fałsz nie"
YES = {*_YES.split(), "prawda", "pravda", "tak", "igaz", "doğru", "истина", "참"}
NO = {*_NO.split(), "nepravda", "hamis", "yanliş", "ложь", "거짓"}
SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LENGTH = re.compile(r"([\d.,]+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.I)
DEFAULTS = datetime.fromisoformat("2000-01-01 00:00"), datetime.fromisoformat("2004-03-02 01:00")
NUMERIC_DATE = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])(.*)")


def as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return format(Decimal(f"{cell:.15g}"), "f")  # the digits that Excel keeps
    if isinstance(cell, datetime | time):
        # Excel stores a time as a fraction of a day, which may fall just short of its second.
        moment = cell if isinstance(cell, datetime) else datetime.combine(date.min, cell)
        text = (moment + timedelta(milliseconds=500)).isoformat(" ", "seconds").removesuffix(":00")
        return text if isinstance(cell, datetime) else text.partition(" ")[2]
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).strip(" \t\n\r\xa0\u200b\ufeff")


def as_word(cell: Any) -> str:
    return re.sub(r"[\s-]+", "_", as_text(cell).lower())


def as_flag(cell: Any) -> bool:
    if (word := as_text(cell).lower()) not in YES | NO:
        raise ValueError(_("Write yes or no."))
    return word in YES


def as_decimal(cell: Any, *, point_is_decimal: bool) -> str:
    """`point_is_decimal` says that the file is known not to write a thousand as 1.000."""
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", as_text(cell))).replace("−", "-")
    if isinstance(cell, str) and re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
        if not (point_is_decimal and "." in text):
            message = _("It can mean %(whole)s or a number with decimals. Write it without a thousands mark.")
            raise ValueError(message % {"whole": re.sub("[.,]", "", text)})
        return text
    if re.fullmatch(r"[-+]?(\d+|\d*[.,]\d+)([eE][-+]?\d\d?)?", text, re.ASCII):
        return format(Decimal(text.replace(",", ".")), "f")
    if grouped := re.fullmatch(r"([-+]?\d{1,3}([.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", text, re.ASCII):
        return grouped[1].replace(grouped[2], "") + (f".{grouped[3]}" if grouped[3] else "")
    raise ValueError(_("Write a number."))


def as_whole(cell: Any) -> int:
    # As a whole number, 3,600 has one meaning. 3,000 has two.
    if isinstance(cell, str) and re.fullmatch(r"[1-9]\d{0,2}[.,](?!000)\d{3}", as_text(cell)):
        return int(re.sub("[.,]", "", cell))
    number = Decimal(as_decimal(cell, point_is_decimal=False))
    if number != number.to_integral_value():
        raise ValueError(_("Write a whole number."))
    return int(number)


def as_seconds(cell: Any) -> int:
    text = as_text(cell)
    if (seconds := clock_seconds(text)) is not None:
        return seconds
    if length := LENGTH.fullmatch(text):
        return round(
            Decimal(as_decimal(length[1], point_is_decimal=False)) * SECONDS_IN[length[2][0].lower()]
        )
    if not re.fullmatch(r"[\d\s.,'’Ee+]+", text):
        raise ValueError(_("Write seconds, or a length such as 1:30:00 or 90 minutes."))
    return as_whole(cell)


def as_moment(cell: Any) -> date | datetime:
    text = as_text(cell)
    if re.match(r"\d\d(-?)\d\d\1\d\d(?![\d-])", text):
        raise ValueError(_("Its year can be first or last. Write a date such as 2027-03-01."))
    if numeric := NUMERIC_DATE.fullmatch(text):
        day, month, year = int(numeric[1]), int(numeric[3]), int(numeric[4])
        # Only a date with points is day first wherever it is written.
        if numeric[2] != "." and day != month and max(day, month) <= 12:
            message = _("It can mean %(one)s or %(other)s. Write the one that you mean.")
            year += 2000 * (year < 100)
            raise ValueError(
                message % {"one": f"{year}-{month:02}-{day:02}", "other": f"{year}-{day:02}-{month:02}"}
            )
        day, month = (month, day) if month > 12 else (day, month)
        # In Finland, half past six is 6.30.
        clock = numeric[5] if ":" in numeric[5] else re.sub(r"(?<=\d)\.(?=\d\d)", ":", numeric[5])
        text = f"{year + 2000 * (year < 100)}-{month:02}-{day:02}{clock}"
    # What the text leaves out shows as a difference between two defaults. A zone's name has no one meaning.
    try:
        if len(text) > 60 or re.search(r"\d\s*(?![AP]M|T\d|Z$|UTC$)[A-Z]{1,5}(\b[-+]\d+)?$", text):
            raise ValueError
        one, other = (parser.parse(text, default=default) for default in DEFAULTS)
        if one.date() != other.date():
            raise ValueError
    except (ValueError, OverflowError):
        raise ValueError(_("Write a date such as 2027-03-01, or 2027-03-01 09:00.")) from None
    return one if one.hour == other.hour else one.date()


def as_list(cell: Any) -> list[str]:
    """Commas divide only where nothing stronger does, so that a name can hold one."""
    text = as_text(cell)
    return [
        item.strip() for item in re.split("[;\n]" if re.search("[;\n]", text) else ",", text) if item.strip()
    ]
