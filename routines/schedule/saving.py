"""From what a person typed to the text that is stored.

A stored text must give the same times for ever, so the grammar never changes how it reads one. Whatever depends
on the day of typing, and each wording that turns out to be misread, is dealt with here, once, on the way in.
"""

import re
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from routines.schedule.clock import LATEST, moment
from routines.schedule.english import read_english
from routines.schedule.english.drafts import read_drafts
from routines.schedule.english.misreadings import corrected, names_holidays
from routines.schedule.english.relative_dates import COUNT, meaning, number, spellings, with_fixed_dates
from routines.schedule.errors import ScheduleError
from routines.schedule.names import clock_time
from routines.schedule.schedule import Schedule, description_of, is_english, lines_of
from routines.schedule.text import gettext as _
from routines.schedule.working_days import WorkingDays

_UNIT = spellings("minute", "hour", "day", "workday", "week", "fortnight", "month", "quarter", "year")
_LENGTH = re.compile(
    rf",? ?\b(?:for (?:the )?(?:next )?(?P<count>{COUNT}) (?P<unit>{_UNIT})"
    rf"|(?:for |(?:ending|ends?|stop(?:ping)?) after )?(?P<times>{COUNT}) (?:times|runs|occurrences)\b"
    r"(?! (?:an?|per|each|every|\w+ly)\b))",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class SavingContext:
    """The circumstances in which a schedule is saved. `start` is its first run, or now."""

    now: int
    start: int
    anchor: int
    zone: ZoneInfo
    working_days: WorkingDays = WorkingDays()  # noqa: RUF009 (frozen)
    on_day_off: str = "run"
    corrects: bool = True  # false for a text that was stored before, and so keeps its reading

    def stored_text(self, text: str) -> str:
        """`text` itself, unless it has a relative date or a wording to correct."""
        lines = lines_of(text)
        try:
            fixed = [
                ";".join(map(self._rule, line.split(";"))) if is_english(line) else line for line in lines
            ]
        except ScheduleError:
            raise
        except (OverflowError, ValueError):
            raise ScheduleError(
                _("This schedule would end after the year 9999. Leave its end out.")
            ) from None
        return text if fixed == lines else "\n".join(fixed)

    def _rule(self, line: str) -> str:
        length = None if self._is_readable(line) else next(reversed([*_LENGTH.finditer(line)]), None)
        rest = line[: length.start()] + line[length.end() :] if length else line
        if not self.corrects and self._is_readable(line):
            return line
        rest = with_fixed_dates(rest, moment(self.now, self.zone), self._is_readable)
        if not self._is_readable(rest):
            return rest if rest.strip() else line
        rest = corrected(rest)
        return f"{rest}, ending {self._end(rest, length)}" if length else rest

    def _is_readable(self, line: str) -> bool:
        try:
            read_english(line, self.anchor, self.zone)
        except ScheduleError:
            return False
        return True

    def _end(self, line: str, length: re.Match[str]) -> str:
        """A length counts from the first time, so "every Monday for 6 weeks" has six whenever it is typed."""
        said, count = length[0].strip(", "), number(length["count"] or length["times"])
        if not count or any(draft.last for draft in read_drafts(line)):
            raise ScheduleError(
                _("“%(said)s” does not fit here. Give one end, which comes after the start.", said=said)
            )
        schedule = Schedule(
            line,
            zone=self.zone,
            anchor=self.anchor,
            working_days=self.working_days,
            on_day_off=self.on_day_off,
        )
        coming = (time for part in schedule.ranges(self.start, LATEST) for time in part)
        times = list(islice(coming, count if length["times"] else 1))
        if not times:
            raise ScheduleError(
                _("“%(line)s” has no time to come, from which “%(said)s” could count.", line=line, said=said)
            )
        unit = length["unit"] and meaning(length["unit"])
        seconds = {"minute": 60, "hour": 3600}.get(unit, 0) * count
        last = moment(times[-1] + max(seconds - 1, 0), self.zone)
        if seconds or not unit:
            return f"{last:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
        if unit == "workday":
            days = (last.date() + timedelta(days=ahead) for ahead in range(10 * count + 366))
            return str([*islice(filter(self.working_days.is_working, days), count)][-1])
        months = {"month": 1, "quarter": 3, "year": 12}.get(unit, 0) * count
        days_long = {"day": 1, "week": 7, "fortnight": 14}.get(unit, 0) * count
        return str(last.date() + relativedelta(months=months, days=days_long - 1))


def doubts_about(
    text: str, zone: ZoneInfo, anchor: int, working_days: WorkingDays
) -> dict[str, dict[str, str]]:
    """The notices for a stored schedule that saving would now correct or refuse, as arguments by code.

    A released migration imports this function, so its name and parameters cannot change.
    """
    reading, found = description_of(text, zone, anchor, "run"), {}
    arguments = {"schedule": text, "reading": reading}
    try:
        typed_today = SavingContext(now=anchor, start=anchor, anchor=anchor, zone=zone).stored_text(text)
        is_misread = description_of(typed_today, zone, anchor, "run") != reading
    except ScheduleError:
        is_misread = True
    if is_misread:
        found["schedule_misread"] = arguments
    try:
        check_holidays(text, working_days)
    except ScheduleError:
        found["no_holidays"] = arguments
    return found


def check_holidays(text: str, working_days: WorkingDays) -> None:
    """Refuse a readable schedule that names holidays while its calendar knows none."""
    if working_days.country or working_days.market or working_days.days_off:
        return
    for line in filter(is_english, lines_of(text)):
        if names_holidays(line):
            raise ScheduleError(
                _(
                    "“%(line)s” names holidays, but no calendar says which days those are. "
                    "Choose a calendar with your country's holidays under “Working days”.",
                    line=line,
                )
            )


def in_the_afternoon(text: str) -> str:
    """A readable schedule with "at 5" as "at 17:00", or nothing if it has no such small hour without am or pm."""
    lines = lines_of(text)
    changed = [_in_the_afternoon(line) if is_english(line) else line for line in lines]
    return "" if changed == lines else "\n".join(changed)


def _in_the_afternoon(line: str) -> str:
    drafts = read_drafts(line)
    for time in (time for draft in drafts if not draft.part for time in draft.times):
        if time.bare and time.second < 7 * 3600:
            alone = rf"(?<![\w:.-]){re.escape(time.text)}(?![\w:-])"
            later = clock_time(time.second + 12 * 3600)
            line, found = re.subn(rf"(\bat |@ ?){alone}", rf"\g<1>{later}", line, flags=re.IGNORECASE)
            line = re.sub(alone, later, line) if not found and len(re.findall(alone, line)) == 1 else line
    return line
