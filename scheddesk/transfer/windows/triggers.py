"""A time or calendar trigger as lines of a schedule."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from routines.schedule import Schedule, ScheduleError
from routines.schedule.clock import DAY, moment
from routines.schedule.names import MONTH_NAMES, WEEKDAY_NAMES, clock_time, listed, ordinal, time_length
from routines.versions.timeline import LATEST
from routines.wording import in_words
from scheddesk.transfer.entries import UnreadableError
from scheddesk.transfer.windows.nodes import XmlNode

LONGEST_RANGE = 31 * DAY
WEEKS = ("first", "second", "third", "fourth")
# Zones that keep these offsets, in minutes, all year. Etc/GMT has whole hours only.
ODD_OFFSETS = {
    -570: "Pacific/Marquesas",
    210: "Asia/Tehran",
    270: "Asia/Kabul",
    330: "Asia/Kolkata",
    345: "Asia/Kathmandu",
    390: "Asia/Yangon",
    525: "Australia/Eucla",
    570: "Australia/Darwin",
}


@dataclass(frozen=True, kw_only=True)
class Trigger:
    node: XmlNode
    timezone: str
    lines: list[str]
    has_ended: bool
    notes: list[str]


def read_trigger(node: XmlNode, timezone: str, now: datetime) -> Trigger:
    """`timezone` is the Windows machine's, which times without an offset follow."""
    start, notes = node["StartBoundary"].moment(), []
    if start.tzinfo:
        timezone = _fixed_zone(node["StartBoundary"], start)
        text = _("It is synchronised across time zones, so it keeps to %s and ignores daylight saving.")
        notes.append(text % start.tzname())
    zone = ZoneInfo(timezone)
    start, end = start.replace(tzinfo=None), _end(node["EndBoundary"], zone)
    if start.year > 2199 or (end and end < start):
        return Trigger(node=node, timezone=timezone, lines=[], has_ended=True, notes=[])
    step, length = node["Repetition"]["Interval"].seconds(), node["Repetition"]["Duration"].seconds()
    try:
        if node.tag == "TimeTrigger":
            lines = [_time_line(start, end, step, length)]
        else:
            lines = [
                _calendar_line(node, days, first, end, step, length, zone)
                for days, first in _days(node, start, notes)
            ]
        instant = int(now.timestamp())
        coming = Schedule("\n".join(lines), zone=zone, anchor=instant).after(instant)
    except ScheduleError as error:
        raise UnreadableError(in_words(error.text), node.line) from None
    return Trigger(
        node=node, timezone=timezone, lines=lines, has_ended=(coming or LATEST) >= LATEST, notes=notes
    )


def _fixed_zone(node: XmlNode, start: datetime) -> str:
    minutes = (start.utcoffset() or timedelta()) // timedelta(minutes=1)
    if minutes % 60 == 0 and -12 * 60 <= minutes <= 14 * 60:
        return f"Etc/GMT{-minutes // 60:+d}" if minutes else "UTC"  # these names have the sign reversed
    if minutes not in ODD_OFFSETS:
        raise node.refusal(_("at an offset that any time zone keeps all year. Take the offset out"))
    return ODD_OFFSETS[minutes]


def _end(node: XmlNode, zone: ZoneInfo) -> datetime | None:
    if not node.text or (end := node.moment()).year > 2199:
        return None
    return (
        end.astimezone(zone).replace(tzinfo=None) if end.tzinfo and end.year > 1 else end.replace(tzinfo=None)
    )


def _time_line(start: datetime, end: datetime | None, step: int, length: int) -> str:
    if not step:
        return f"once on {max(start.year, 1970)}-{start:%m-%d} at {_clock(start)}"
    if length and length < LATEST:
        end = min(end or datetime.max, start + timedelta(seconds=length))  # noqa: DTZ901 (wall clock)
    return f"every {time_length(step)} {_bounds(start, end, timedelta(seconds=min(step, LATEST)))}"


def _calendar_line(
    node: XmlNode, days: str, start: datetime, end: datetime | None, step: int, length: int, zone: ZoneInfo
) -> str:
    cycle = node["ScheduleByDay"]["DaysInterval"].number(365, 1)
    weeks = node["ScheduleByWeek"]["WeeksInterval"].number(52, 1)
    rhythm = timedelta(days=cycle * weeks * 7)
    bounds = _bounds(start, end, rhythm)
    starts = f"{days} at {_clock(start)} {bounds}"
    if not step:
        return starts
    every = f"every {time_length(step)} from {_clock(start)}"
    # From its first real start, or the repeats of a day before StartBoundary would reach past it.
    if not 0 < length < DAY and (first := Schedule(starts, zone=zone, anchor=0).after(0)):
        start = datetime.combine(moment(first, zone).date(), start.time())
        bounds = _bounds(start, end, rhythm)
    if 0 < length <= LONGEST_RANGE:
        return f"{every} for {time_length(length)} {days} {bounds}"
    # With no end in sight, a repetition runs on until the trigger next starts it afresh.
    if node.find("ScheduleByDay") and cycle * DAY <= LONGEST_RANGE:
        return f"{every} for {time_length(cycle * DAY)} {days} {bounds}"
    if DAY % step or 0 < length < 366 * DAY:
        message = _("A repetition that lasts over 31 days and leaves gaps or drifts cannot be carried over.")
        raise UnreadableError(message, node["Repetition"].line)
    return f"{every} for 24 hours every day {_bounds(start, end, timedelta(days=1))}"


def _days(node: XmlNode, start: datetime, notes: list[str]) -> list[tuple[str, datetime]]:
    """The days in English, each with the moment to count them from."""
    if by := node.find("ScheduleByDay"):
        count = by["DaysInterval"].number(365, 1)
        return [("every day" if count == 1 else f"every {count} days", start)]
    if by := node.find("ScheduleByWeek"):
        return _weekly(by, start, notes)
    if by := node.find("ScheduleByMonth"):
        numbers = _places(by["DaysOfMonth"], 31)
        dates = listed(ordinal(day) if day <= 31 else "last day" for day in numbers)
        short = ", skipping shorter months" if {29, 30, 31} & set(numbers) else ""
        return [(f"on the {dates} of the month{_months(by)}{short}", start)]
    if by := node.find("ScheduleByMonthDayOfWeek"):
        weeks = listed((*WEEKS, "last")[week - 1] for week in _places(by["Weeks"], 4))
        weekdays = listed(_ticked(by["DaysOfWeek"], WEEKDAY_NAMES))
        return [(f"on the {weeks} {weekdays} of the month{_months(by)}", start)]
    raise UnreadableError(_("This CalendarTrigger does not say on which days it runs."), node.line)


def _weekly(by: XmlNode, start: datetime, notes: list[str]) -> list[tuple[str, datetime]]:
    count, names = by["WeeksInterval"].number(52, 1), _ticked(by["DaysOfWeek"], WEEKDAY_NAMES)
    if count == 1:
        return [(f"every {listed(names)}", start)]
    # Windows numbers a week's days from Sunday, and a schedule from Monday.
    since_sunday, others = start.isoweekday() % 7, [name for name in names if name != "Sunday"]
    parts = []
    if "Sunday" in names:
        wait = timedelta(days=count * 7 - since_sunday if since_sunday else 0)
        parts.append((f"every {count} weeks on Sunday", start + wait))
    if others:
        parts.append((f"every {count} weeks on {listed(others)}", start + timedelta(days=not since_sunday)))
    if ("Sunday" in names) if since_sunday else others:
        notes.append(_("Its weeks are counted from Sunday. Compare the next time with Task Scheduler’s."))
    return parts


def _months(by: XmlNode) -> str:
    names = _ticked(by["Months"], MONTH_NAMES) if by["Months"].children else MONTH_NAMES
    return "" if len(names) == 12 else f" in {listed(names)}"


def _ticked(node: XmlNode, names: tuple[str, ...]) -> list[str]:
    given = {child.tag for child in node.children}
    if unknown := sorted(given - set(names)):
        raise UnreadableError(
            _("%(tag)s cannot hold %(child)s.") % {"tag": node.tag, "child": unknown[0]}, node.line
        )
    if not given:
        raise UnreadableError(_("%s is empty, so the trigger never starts.") % node.tag, node.line)
    return [name for name in names if name in given]


def _places(node: XmlNode, most: int) -> list[int]:
    """Numbers of days or weeks, with one more than `most` for Last."""
    if not node.children:
        raise UnreadableError(_("%s is empty, so the trigger never starts.") % node.tag, node.line)
    return sorted(
        {most + 1 if child.text.lower() == "last" else child.number(most) for child in node.children}
    )


def _bounds(start: datetime, end: datetime | None, rhythm: timedelta) -> str:
    """Scripts write years such as 1899 for "always". Such a start is moved up, keeping its rhythm."""
    if start.year <= 1970:
        start += rhythm * -((start - start.replace(year=1972)) // rhythm)
    ending = f" ending {max(start, end):%Y-%m-%d} {_clock(end)}" if end and end.year < 2200 else ""
    return f"starting {start:%Y-%m-%d} {_clock(start)}{ending}"


def _clock(moment: datetime) -> str:
    return clock_time(moment.hour * 3600 + moment.minute * 60 + moment.second)
