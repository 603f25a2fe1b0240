"""run_time gives the right times."""

import calendar
import random
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from routines.schedule import Schedule, WorkingDays
from scheddesk.hotfolder.formats.reading import read_file
from scheddesk.hotfolder.formats.source import FileError
from scheddesk.hotfolder.formats.timing import timing_of
from tests.scheddesk.hotfolder.files import attributes

NOW = datetime(2027, 3, 1, tzinfo=UTC)  # a Monday
NINE = '<period single_start="9:00"/>'


def named(inside, **values):
    text = f"<schedule{attributes(values)}>{inside}</schedule>"
    return read_file("a.schedule.xml", lambda path: text.encode()).definition


def instants(base, substitutes=(), days=800):
    timing = timing_of(base.run_time, substitutes, "UTC", NOW)
    off = WorkingDays(weekend=timing.holidays.weekdays, days_off=timing.holidays.dates)
    start = int(NOW.timestamp())
    schedule = Schedule(
        timing.schedule or "manual", zone=ZoneInfo(timing.timezone), anchor=start, working_days=off
    )
    return (
        datetime.fromtimestamp(at, UTC)
        for part in schedule.ranges(start + 1, start + days * 86400)
        for at in part
    )


def times(base, substitutes=(), count=3):
    return " | ".join(
        f"{at:%m-%d %T}".removesuffix(":00") for at in islice(instants(base, substitutes), count)
    )


def days(selector, day, inside=NINE):
    return f'<{selector}><day day="{day}">{inside}</day></{selector}>'


def off(when):
    return (
        days("monthdays", "6", f'<period single_start="9:00" when_holiday="{when}"/>')
        + '<holidays><holiday date="2027-03-05"/><weekdays><day day="6 7"/></weekdays></holidays>'
    )


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        (
            '<period single_start="9:00:30"/><period single_start="24:00"/>',
            "03-01 09:00:30 | 03-02 00:00 | 03-02 09:00:30",
        ),
        ('<period repeat="3600"/>', "03-01 01:00 | 03-01 02:00 | 03-01 03:00"),
        ('<period absolute_repeat="5" begin="9:00"/>', "03-01 09:00 | 03-01 09:00:05 | 03-01 09:00:10"),
        (
            '<period absolute_repeat="00:05" begin="9:00" end="9:10"/>',
            "03-01 09:00 | 03-01 09:05 | 03-02 09:00",
        ),
        ('<period absolute_repeat="13:00" begin="1:00"/>', "03-01 01:00 | 03-01 14:00 | 03-02 01:00"),
        ('<period begin="9:00" end="17:00"/>', ""),
        (days("weekdays", "0 1"), "03-01 09:00 | 03-07 09:00 | 03-08 09:00"),
        (days("weekdays", "7 Mittwoch fri"), "03-03 09:00 | 03-05 09:00 | 03-07 09:00"),
        (days("monthdays", "31"), "03-31 09:00 | 05-31 09:00 | 07-31 09:00"),
        (days("ultimos", "0 2"), "03-29 09:00 | 03-31 09:00 | 04-28 09:00"),
        (
            f'<monthdays><weekday day="friday" which="-1">{NINE}</weekday></monthdays>',
            "03-26 09:00 | 04-30 09:00 | 05-28 09:00",
        ),
        (
            f'<date date="2027-04-02">{NINE}</date><at at="2027-03-09 18:30"/><at at="2001-01-01 1:00"/>',
            "03-09 18:30 | 04-02 09:00",
        ),
        (
            NINE + days("weekdays", "2", "") + days("weekdays", "3", '<period single_start="7:00"/>'),
            "03-02 09:00 | 03-03 07:00 | 03-09 09:00",
        ),
        (
            days("monthdays", "2") + f'<month month="april">{days("ultimos", "0")}</month>',
            "03-02 09:00 | 04-30 09:00 | 05-02 09:00",
        ),
        (f'<month month="Mai 6">{NINE}</month>', "05-01 09:00 | 05-02 09:00 | 05-03 09:00"),
        (off("suppress"), "04-06 09:00 | 05-06 09:00 | 07-06 09:00"),
        (off("ignore_holiday"), "03-06 09:00 | 04-06 09:00 | 05-06 09:00"),
        (off("previous_non_holiday"), "03-04 09:00 | 04-06 09:00 | 05-06 09:00"),
        (off("next_non_holiday"), "03-08 09:00 | 04-06 09:00 | 05-06 09:00"),
    ],
)
def test_times(inside, expected):
    assert times(named(inside)) == expected


def test_the_elements_own_attributes_are_its_period():
    assert (
        times(named("", repeat="00:30", begin="8:00", end="9:00"))
        == "03-01 08:00 | 03-01 08:30 | 03-02 08:00"
    )


def test_time_zone():
    assert (
        times(named(days("ultimos", "4 3"), time_zone="Europe/Berlin"), count=2)
        == "03-27 08:00 | 03-28 07:00"
    )


def test_a_substitute_stands_in_from_its_start_to_before_its_end():
    cover = named(
        '<period single_start="6:00"/><holidays><holiday date="2027-03-04"/></holidays>',
        substitute="base",
        valid_from="2027-03-02 09:00",
        valid_to="2027-03-06 06:00",
    )
    base = named(NINE + '<holidays><weekdays><day day="3 7"/></weekdays></holidays>')
    assert times(base, [cover], 5) == "03-01 09:00 | 03-03 06:00 | 03-05 06:00 | 03-06 09:00 | 03-08 09:00"


def test_a_substitute_in_another_zone_is_refused():
    with pytest.raises(FileError, match="one time zone"):
        times(named(NINE), [named(NINE, substitute="base", time_zone="Asia/Tokyo")])


def test_a_years_dates_fit():
    dates = [date(2027, 3, 2) + timedelta(days=n) for n in range(365)]
    base = named("".join(f'<date date="{day}">{NINE}</date>' for day in dates))
    assert [at.date() for at in instants(base)] == dates


def random_rule(chance):
    """A selector with one period, and what it means: a test of a day, the seconds, and when_holiday."""

    def left(day):
        return calendar.monthrange(day.year, day.month)[1] - day.day

    few = chance.sample(range(1, 8), chance.randint(1, 3))
    some = chance.sample(range(1, 31), chance.randint(1, 3))
    which, on = chance.choice([-4, -2, -1, 1, 2, 5]), date(2027, 3, 2) + timedelta(chance.randrange(90))
    tags, values, test = chance.choice(
        [
            (("weekdays", "day"), {"day": few}, lambda day: day.isoweekday() in few),
            (("monthdays", "day"), {"day": some}, lambda day: day.day in some),
            (("ultimos", "day"), {"day": [0, *some]}, lambda day: left(day) in [0, *some]),
            (("", "date"), {"date": [on]}, lambda day: day == on),
            (
                ("monthdays", "weekday"),
                {"day": few, "which": [which]},
                lambda day: day.isoweekday() in few and which in ((day.day + 6) // 7, -1 - left(day) // 7),
            ),
        ]
    )
    when = chance.choice(["suppress", "ignore_holiday", "previous_non_holiday", "next_non_holiday"])
    begin, step = chance.randrange(1, 20), chance.choice([0, 3600, 5400, 7001])
    period = (
        f'begin="{begin}:00" end="{begin + 4}:00" absolute_repeat="{step}"'
        if step
        else f'single_start="{begin}:00"'
    )
    written = attributes({name: " ".join(map(str, value)) for name, value in values.items()})
    text = f'<{tags[1]}{written}><period {period} when_holiday="{when}"/></{tags[1]}>'
    seconds = range(begin * 3600, (begin + 4) * 3600, step or 86400)
    return f"<{tags[0]}>{text}</{tags[0]}>" if tags[0] else text, test, seconds, when


@pytest.mark.parametrize("seed", range(6))
def test_random_run_times_agree_with_a_walk_through_the_days(seed):
    chance, span = random.Random(seed), [date(2027, 2, 1) + timedelta(n) for n in range(180)]
    for _ in range(10):
        rules, in_april = [random_rule(chance) for _ in range(3)], random_rule(chance)
        dates, weekday = chance.sample(span, 30), chance.randint(1, 7)
        has_april = not in_april[0].startswith("<date")
        text = "".join(rule[0] for rule in rules) + (
            f'<month month="4">{in_april[0]}</month>' if has_april else ""
        )
        text += "<holidays>" + "".join(f'<holiday date="{day}"/>' for day in dates)
        text += f'<weekdays><day day="{weekday}"/></weekdays></holidays>'
        gap = [datetime(2027, 3, 9, 11) + timedelta(days=chance.randrange(n, n + 20)) for n in (0, 21)]

        expected = set()
        for day in span:
            replaced = has_april and day.month == 4
            holding = [rule for rule in rules if not replaced or rule[0].startswith("<date")]
            for _text, test, seconds, when in holding + [in_april] * replaced:
                way, moved = {"previous_non_holiday": -1, "next_non_holiday": 1}.get(when), day
                while way and (moved in dates or moved.isoweekday() == weekday):
                    moved += timedelta(way)
                if test(day) and not (when == "suppress" and (day in dates or day.isoweekday() == weekday)):
                    expected |= {datetime(*moved.timetuple()[:3]) + timedelta(seconds=s) for s in seconds}
        expected = [at for at in sorted(expected) if date(2027, 3, 1) <= at.date() < date(2027, 6, 29)]
        nothing = named("", substitute="base", valid_from=gap[0], valid_to=gap[1])
        found = [at.replace(tzinfo=None) for at in instants(named(text), [nothing], days=120)]
        assert found == [at for at in expected if not gap[0] <= at < gap[1]], text
