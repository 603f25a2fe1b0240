import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import pytest

from routines.schedule import ScheduleError, WorkingDays
from routines.schedule.clock import DAY, LATEST, moment
from tests.routines.schedule.series import ENGLAND, build, instant, shown, walk

KINDS = [
    *("every 13 minutes", "every 50 hours on weekdays", "daily at 24:00", "every 2 weeks", "* * * * *"),
    *(
        "every 4 working days",
        "last working day of the year, or the working day after",
        "FREQ=YEARLY;BYWEEKNO=1",
    ),
]


@pytest.mark.parametrize(
    ("text", "first_run", "zone", "times"),
    [
        (
            "every 30 minutes from 0:30 to 2:00",
            "2021-03-28",
            "Europe/London",
            "03-28 00:30, 02:00, 03-29 00:30",
        ),
        (
            "every hour from 0:30 to 2:00",
            "2021-10-31",
            "Europe/London",
            "10-31 00:30, 01:30, 01:30, 11-01 00:30",
        ),
        ("0,30 0-2 * * *", "2021-10-31", "Europe/London", "10-31 00:00, 00:30, 01:00, 01:30, 02:00"),
        ("0,20,40 1-3 * * *", "2021-03-28", "Europe/London", "03-28 02:00, 02:20"),
        ("daily at 0:30", "2027-09-04", "America/Santiago", "09-04 00:30, 09-05 01:00, 09-06 00:30"),
        ("daily at 0:00", "2021-03-13", "America/Havana", "03-13 00:00, 03-14 01:00, 03-15 00:00"),
        ("daily at 0:00 and 23:30", "2024-03-30", "America/Nuuk", "03-30 00:00, 03-31 00:00, 23:30"),
        ("daily at 9", "2011-12-29", "Pacific/Apia", "12-29 09:00, 12-31 00:00, 09:00"),
        ("every hour at minute 20", "2021-10-03", "Australia/Lord_Howe", "10-03 00:20, 01:20, 03:20"),
    ],
)
def test_clock_changes(text, first_run, zone, times):
    assert shown(text, times.count(",") + 1, first_run, zone) == times


@pytest.mark.parametrize(
    ("text", "before"),
    [
        ("every 13 minutes", "2027-03-01 08:47"),
        ("every 3 days", "2027-02-26 09:00"),
        ("every 5 months", "2026-10-01 09:00"),
        ("every 3 working days", "2027-02-24 09:00"),
        ("FREQ=YEARLY;INTERVAL=2;UNTIL=20280101", "2025-03-01 09:00"),
    ],
)
def test_rules_run_back_before_the_anchor(text, before):
    assert build(text, "2027-03-01 09:00").before(instant("2027-03-01 09:00")) == instant(before)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
@pytest.mark.parametrize("text", KINDS)
def test_times_stay_between_1970_and_9999(text, zone):
    schedule = build(text, zone=zone, working_days=ENGLAND)
    first, last = schedule.after(-(10**15)), schedule.before(10**15)
    assert moment(first).year <= 1971
    assert moment(last).year >= 9998
    assert (schedule.before(first), schedule.after(last)) == (None, None)
    assert next(schedule.ranges(-(10**15), 10**15))[0] == first
    assert schedule.count(last, 10**15) == 1


def test_a_far_date_is_found_from_either_side():
    schedule = build("on 1971-01-01 and 9000-01-01 at 0:00")
    assert walk(schedule, 0, 3) == [instant("1971-01-01"), instant("9000-01-01")]
    assert schedule.before(instant("9000-01-01")) == instant("1971-01-01")


def test_a_first_run_out_of_all_reason_is_refused():
    with pytest.raises(ScheduleError, match="first run"):
        build("daily", "0027-03-01")


@pytest.mark.parametrize(("text", "most"), [("every minute", 1), ("* * * * *", 5), ("FREQ=MINUTELY", 1)])
def test_a_year_of_minutes_is_a_few_ranges(text, most):
    schedule, year = build(text, zone="Europe/London"), (instant("2027-01-01"), instant("2028-01-01"))
    assert len(list(islice(schedule.ranges(*year), 400))) <= most
    assert schedule.count(*year) == 365 * 24 * 60


def test_interleaved_rules_are_counted_once():
    assert build("every 2 seconds\nevery 3 seconds").count(0, 6 * DAY) == 4 * DAY


@pytest.mark.parametrize(
    "text",
    ["every 3 days at 1:30\nlast Sunday of March at 2", "every 84 hours ending 2140-06-01", "0 */12 1 * *"],
)
@pytest.mark.parametrize("on_day_off", ["run", "after"])
def test_far_years_are_counted_like_near_ones(text, on_day_off):
    schedule = build(text, zone="Europe/London", on_day_off=on_day_off)
    start, end = instant("2099-05-05"), instant("2150-05-05")
    assert schedule.count(start, end) == sum(map(len, schedule.ranges(start, end)))


def test_counting_for_ever_ends():
    days = (date(9999, 12, 30) - date(2200, 1, 1)).days
    assert build("daily at 9").count(instant("2200-01-01"), 2 * LATEST) == days


def test_manual_has_no_times():
    schedule = build("manual")
    assert schedule.is_manual
    assert not build("daily").is_manual
    assert (schedule.after(0), schedule.before(LATEST), list(schedule.ranges(0, LATEST))) == (None, None, [])
    assert (schedule.count(0, 10**10), schedule.note(0)) == (0, "")


@pytest.mark.parametrize(
    ("text", "on_day_off", "times"),
    [
        ("daily at 9 except holidays", "run", "03-25 09:00, 03-27 09:00, 03-28 09:00, 03-30 09:00"),
        ("daily at 9 except holidays", "skip", "03-25 09:00, 03-30 09:00"),
        ("Fridays at 9 except holidays", "after", "04-02 09:00"),
        ("Fridays at 9 except days off", "before", "04-02 09:00"),
        ("Fridays at 9, even on days off", "skip", "03-26 09:00"),
        ("Fridays at 9, or the working day before", "after", "03-25 09:00, 04-02 09:00"),
        ("Fri and Sat at 9, or the next working day if it is a holiday", "run", "03-27 09:00, 03-30 09:00"),
        ("once on 2027-03-27 at 9", "after", "03-30 09:00"),
        ("every 10 hours on Saturdays", "before", "03-25 02:00, 12:00, 22:00, 04-02 04:00"),
        ("every 4 hours from 22:00 to 02:00 on Thursdays", "skip", "03-25 22:00, 04-01 22:00, 04-02 02:00"),
    ],
)
def test_days_off_over_easter(text, on_day_off, times):
    count = times.count(",") + 1
    assert shown(text, count, "2027-03-25", working_days=ENGLAND, on_day_off=on_day_off) == times


def test_a_time_moves_across_a_long_closure():
    closed = WorkingDays(days_off=frozenset(date(2027, 3, 1) + timedelta(days) for days in range(366)))
    assert shown("once on 2027-03-01 at 9", 2, working_days=closed, on_day_off="after") == "2028-03-01 09:00"


def test_a_rule_that_is_always_skipped_is_refused():
    with pytest.raises(ScheduleError, match="days off are skipped"):
        build("Sundays at 9", on_day_off="skip")


def test_an_unknown_day_off_choice_is_refused():
    with pytest.raises(ScheduleError, match="later"):
        build("daily", on_day_off="later")


@pytest.mark.parametrize(
    ("text", "on_day_off", "time", "note"),
    [
        ("on the 25th", "before", "2027-09-24", "25 September is a Saturday"),
        ("on the 25th", "before", "2027-10-25", ""),
        ("Fridays", "after", "2027-03-30", "26 March is Good Friday; 29 March is Easter Monday"),
        ("daily", "after", "2027-03-30", ""),
        ("Mondays\nTuesdays", "after", "2027-03-30", ""),
        ("every working day", "run", "2027-03-30", ""),
        ("first working day of the week", "run", "2027-03-30", "29 March is Easter Monday"),
        ("3rd working day of the month", "run", "2027-01-06", "1 January is New Year's Day"),
        ("3rd working day of the month", "run", "2027-04-05", ""),
        (
            "third to last working day of the month",
            "run",
            "2027-03-25",
            "26 March is Good Friday; 29 March is Easter Monday",
        ),
        ("the working day before the 27th", "run", "2027-03-25", "26 March is Good Friday"),
    ],
)
def test_notes(text, on_day_off, time, note):
    schedule = build(text, working_days=ENGLAND, on_day_off=on_day_off)
    assert schedule.after(instant(time) - 1) == instant(time)
    assert schedule.note(instant(time)) == note


def test_threads_can_share_a_schedule():
    starts = [instant(f"{year}-01-01") for year in range(2000, 2060)]
    shared = build("every 4 working days", working_days=ENGLAND)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda start: walk(shared, start, 80), starts))
    assert found == [walk(build("every 4 working days", working_days=ENGLAND), start, 80) for start in starts]


def test_heavy_libraries_wait_until_a_calendar_needs_them():
    script = (
        "import sys, zoneinfo, routines.schedule as s;"
        "s.Schedule('3rd working day', zone=zoneinfo.ZoneInfo('UTC'), anchor=0).after(0);"
        "print({'holidays', 'dateutil', 'django'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parents[3]).strip()
        == b"set()"
    )
