"""A calendar's form, and its year drawn as months."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from checklist.actions.calendars import MOST_DATES
from routines.models import Calendar
from routines.schedule import (
    WEEKDAY_CODES,
    ScheduleError,
    WorkingDays,
    countries,
    markets,
    public_holidays,
    subdivisions,
)
from scheddesk.web.fields import LongSelect

STRETCH = re.compile(r"(\d{4}-\d\d-\d\d)(?:\s*(?:to|–|-|\.\.)\s*(\d{4}-\d\d-\d\d))?", re.ASCII)


class DatesField(forms.CharField):
    """ISO dates, one or a stretch to a line. 01/02/2027 is two different days, so it is refused."""

    widget = forms.Textarea({"rows": 4, "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        stretches: list[list[date]] = []
        for day in sorted(map(date.fromisoformat, value)):
            if stretches and (day - stretches[-1][1]).days == 1:
                stretches[-1][1] = day
            else:
                stretches.append([day, day])
        return "\n".join(f"{first}" if first == last else f"{first} to {last}" for first, last in stretches)

    def clean(self, value: Any) -> list[str]:
        days: set[date] = set()
        for item in filter(
            None, map(str.strip, re.split(r"[\n,;\t]", super().clean(value).lstrip("\ufeff")))
        ):
            first, last = self._stretch(item)
            if len(days) + (last - first).days >= MOST_DATES:
                raise forms.ValidationError(gettext("A calendar holds at most 20,000 dates."))
            days.update(first + timedelta(days=n) for n in range((last - first).days + 1))
        return sorted(map(date.isoformat, days))

    def _stretch(self, item: str) -> tuple[date, date]:
        if match := STRETCH.fullmatch(item):
            with suppress(ValueError):
                first, last = date.fromisoformat(match[1]), date.fromisoformat(match[2] or match[1])
                if first <= last:
                    return first, last
        message = gettext(
            "“%s” is not a date such as 2027-12-24, or a stretch such as 2027-12-24 to 2027-12-31."
        )
        raise forms.ValidationError(message % item[:60])


class CalendarForm(forms.Form):
    use_required_attribute = False

    name = Calendar._meta.get_field("name").formfield()
    country = forms.ChoiceField(label=_("Public holidays of"), required=False, widget=LongSelect)
    subdivision = forms.ChoiceField(label=_("Region"), required=False, widget=LongSelect)
    market = forms.ChoiceField(label=_("Or of a market"), required=False, widget=LongSelect)
    weekend = forms.MultipleChoiceField(  # type: ignore[call-arg]
        label=_("Weekend"),
        required=False,
        choices=[(code, WEEKDAYS_ABBR[number]) for number, code in enumerate(WEEKDAY_CODES)],
        widget=forms.CheckboxSelectMultiple,
        template_name="scheddesk/settings/switch_field.html",
    )
    days_off = DatesField(
        label=_("Your own days off"),
        required=False,
        help_text=_("Such as 2027-12-27 to 2027-12-31, one a line."),
    )
    working_days = DatesField(
        label=_("Extra working days"),
        required=False,
        help_text=_("Holidays and weekend days on which you work."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        country = self["country"].value()
        self._offer("country", gettext("No country"), countries())
        self._offer("market", gettext("No market"), markets())
        regions: dict[str, str] = {}
        with suppress(ScheduleError):
            regions = subdivisions(country) if country else {}
        self._offer("subdivision", gettext("The whole country") if country else "—", regions)

    def _offer(self, name: str, none: str, named: dict[str, str]) -> None:
        # The API also takes other codes for the same place, such as NYSE for XNYS.
        stored = self.initial.get(name)
        other = {stored: stored} if stored and stored not in named and stored == self[name].value() else {}
        self.fields[name].choices = [("", none), *named.items(), *other.items()]  # type: ignore[attr-defined]

    def clean_weekend(self) -> list[str]:
        if len(set(self.cleaned_data["weekend"])) == len(WEEKDAY_CODES):
            raise forms.ValidationError(gettext("Leave at least one working day."))
        return self.cleaned_data["weekend"]

    def clean(self) -> dict[str, Any]:
        place = [self.cleaned_data.get(name, "") for name in ("country", "subdivision", "market")]
        try:
            public_holidays.check(*place)
        except ScheduleError as error:
            if place[0] == "GB" and not any(place[1:]):
                self.add_error(
                    "subdivision", gettext("Bank holidays differ across the United Kingdom. Choose a region.")
                )
            else:
                self.add_error("market" if place[2] else "subdivision", str(error))
        return self.cleaned_data

    def working_days_so_far(self) -> WorkingDays:
        """By those fields that are valid."""
        nowhere = dict.fromkeys(("country", "subdivision", "market"), "")
        unknown = nowhere if self.errors.keys() & nowhere else {}
        fields = {**(self.cleaned_data if self.is_bound else self.initial), **unknown}
        return Calendar(**fields).as_working_days()


@dataclass(frozen=True)
class Day:
    date: date
    kind: str  # "working", "weekend", "holiday", "own" or "extra"
    name: str


def days_of(year: int, days: WorkingDays) -> Iterator[Day]:
    public = (
        public_holidays.in_year(days.country, days.subdivision, days.market, year)
        if days.country or days.market
        else {}
    )
    for day in map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal())):
        if day in days.working_days:
            yield Day(day, "extra", gettext("Extra working day"))
        elif day in public:
            yield Day(day, "holiday", public[day])
        elif day in days.days_off:
            yield Day(day, "own", gettext("Your own day off"))
        else:
            yield Day(day, "weekend" if day.weekday() in days.weekend else "working", "")


def months_of(year: int, days: list[Day]) -> Iterator[tuple[date, list[list[Day | None]]]]:
    """Each month's first day, and its weeks from Monday."""
    by_date = {day.date: day for day in days}
    for month in range(1, 13):
        weeks = calendar.Calendar().monthdatescalendar(year, month)
        yield (
            date(year, month, 1),
            [[by_date[day] if day.month == month else None for day in week] for week in weeks],
        )
