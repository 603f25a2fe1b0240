from datetime import UTC, datetime, timedelta
from itertools import islice
from random import Random

import pytest
from dateutil.rrule import rrulestr

from routines.schedule import ScheduleError
from tests.routines.schedule import generated
from tests.routines.schedule.series import build, instant, shown, walk


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_dateutil(seed):
    random, compared = Random(seed), 0
    for _ in range(60):
        text = generated.rrule(random)
        start = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=random.randrange(10**8))
        try:
            schedule = build(text, start.isoformat())
        except ScheduleError as error:
            # dateutil would search for minutes.
            assert "never run" in str(error)
            continue
        # dateutil cuts the first week short before it counts positions.
        after = start + timedelta(days=7 if "WEEKLY" in text and "BYSETPOS" in text else 0)
        expected = [
            int(time.timestamp())
            for time in islice(rrulestr(text, dtstart=start).xafter(after, inc=True), 12)
        ]
        assert walk(schedule, int(after.timestamp()) - 1, 12) == expected, (text, start)
        assert schedule.description
        compared += 1
    assert compared > 40


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("RRULE:FREQ=DAILY;COUNT=2", "01-31 09:00, 02-01 09:00"),
        ("freq=daily; until=20270201", "01-31 09:00, 02-01 09:00"),
        ("FREQ=DAILY;UNTIL=20270201T085959", "01-31 09:00"),
        ("FREQ=DAILY;UNTIL=20270201T080000Z", "01-31 09:00, 02-01 09:00"),
        ("FREQ=MINUTELY;INTERVAL=20;COUNT=3", "01-31 09:00, 09:20, 09:40"),
        ("FREQ=MONTHLY", "01-31 09:00, 03-31 09:00, 05-31 09:00, 07-31 09:00"),
        ("FREQ=MONTHLY;BYDAY=1MO,SU;COUNT=3", "01-31 09:00, 02-01 09:00, 02-07 09:00"),
        ("FREQ=YEARLY;BYWEEKNO=20;COUNT=1", "05-23 09:00"),
    ],
)
def test_gives_these_times(text, times):
    assert shown(text, 4, "2027-01-31 09:00", "Europe/Berlin") == times


def test_count_limits_only_the_forward_side():
    schedule = build("FREQ=WEEKLY;INTERVAL=2;COUNT=2", "2027-03-01 09:00")
    assert schedule.before(instant("2027-03-01 09:00")) == instant("2027-02-15 09:00")
    assert schedule.after(instant("2027-03-15 09:00")) is None


def test_a_day_off_moves_the_last_counted_time_and_adds_none():
    text = "FREQ=WEEKLY;BYDAY=SA;BYHOUR=9,17;COUNT=3"
    assert shown(text, 9, "2027-03-02", on_day_off="after") == "03-08 09:00, 17:00, 03-15 09:00"
    assert shown(text, 9, on_day_off="before") == "03-05 09:00, 17:00, 03-12 09:00"


def test_hours_are_elapsed_time_unless_the_clock_limits_them():
    assert (
        shown("FREQ=HOURLY;INTERVAL=2", 3, "2027-03-28 00:00", "Europe/London") == "03-28 00:00, 03:00, 05:00"
    )
    limited = "FREQ=HOURLY;INTERVAL=2;BYHOUR=4"
    assert shown(limited, 2, "2027-03-27 00:00", "Europe/London") == "03-27 04:00, 03-28 04:00"


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH", "Every 2 weeks on Monday and Thursday at 09:00"),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "On the last weekday of the month at 09:00"),
        ("FREQ=YEARLY;BYMONTH=11;BYDAY=4TH", "Every year on the fourth Thursday of November at 09:00"),
        ("FREQ=DAILY;COUNT=3", "Every day at 09:00, ending 3 March 2027 at 09:00"),
        ("FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,10", "Every 20 minutes from 09:00 to 10:40"),
        ("FREQ=MINUTELY;INTERVAL=7;BYHOUR=9,10", "Every 7 minutes in hours 9 and 10"),
    ],
)
def test_is_described_in_english(text, description):
    assert build(text, "2027-03-01 09:00").description == description


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("FREQ=FORTNIGHTLY", "FORTNIGHTLY"),
        ("INTERVAL=2", "FREQ"),
        pytest.param("FREQ=DAILY\n" * 13, "12 RRULE lines", id="many"),
        ("FREQ=DAILY;BYEASTER=0", "BYEASTER"),
        ("FREQ=DAILY;BYHOUR=9;BYHOUR=10", "twice"),
        ("FREQ=DAILY;BYHOUR=24", "24"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20280101", "not both"),
        ("FREQ=DAILY;UNTIL=20270230", "20270230"),
        ("FREQ=DAILY;COUNT=999999", "too large"),
        ("FREQ=WEEKLY;BYDAY=2MO", "numbered BYDAY"),
        ("FREQ=WEEKLY;BYMONTHDAY=1", "BYMONTHDAY"),
        ("FREQ=MONTHLY;BYMONTHDAY=0", "not 0"),
        ("FREQ=MONTHLY;BYSETPOS=1", "BYSETPOS"),
        ("FREQ=MONTHLY;BYDAY=MO;BYSETPOS=6", "never"),
        ("FREQ=HOURLY;INTERVAL=2;BYHOUR=3", "never"),
        ("FREQ=SECONDLY;BYSECOND=1;BYSETPOS=2", "never"),
        ("DTSTART:20270301T090000\nRRULE:FREQ=DAILY", "first run"),
    ],
)
def test_is_refused(text, names):
    with pytest.raises(ScheduleError, match=names):
        build(text)
