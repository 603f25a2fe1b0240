from datetime import datetime
from itertools import islice
from random import Random
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim, CronSimError

from routines.schedule import ScheduleError
from tests.routines.schedule import generated
from tests.routines.schedule.series import build, instant, shown, walk


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_cronsim(seed):
    random = Random(seed)
    for _ in range(100):
        text, zone = generated.cron(random), random.choice(["Europe/London", "America/New_York", "UTC"])
        start = instant(
            random.choice(["2027-03-13", "2027-03-27", "2027-10-30", "2027-11-06"]) + " 22:00", zone
        )
        try:
            theirs = CronSim(text, datetime.fromtimestamp(start, ZoneInfo(zone)))
            expected = [int(moment.timestamp()) for moment in islice(theirs, 30)]
        except CronSimError:
            expected = []
        if expected:
            schedule = build(text, zone=zone)
            assert walk(schedule, start, len(set(expected))) == sorted(set(expected)), text
            assert schedule.description
        else:
            with pytest.raises(ScheduleError, match="never"):
                build(text, zone=zone)


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("* * * * *", "Every minute"),
        ("*/5 * * * *", "Every 5 minutes"),
        ("@hourly", "Every hour"),
        ("17 * * * *", "Every hour at minute 17"),
        ("*/25 * * * *", "Every hour at minutes 0, 25 and 50"),
        ("0 */6 * * *", "Every 6 hours from 00:00 to 18:00"),
        ("*/15 9-17 * * 1-5", "Every 15 minutes from 09:00 to 17:45 on weekdays"),
        ("0 9-17 * * *", "Every hour from 09:00 to 17:00"),
        ("30 8 * * mon-fri", "Every weekday at 08:30"),
        ("0 0 * * FRI-SUN", "Every Friday, Saturday and Sunday at 00:00"),
        ("0 22 1-7 * 6", "On the 1st to 7th of the month and Saturdays at 22:00"),
        ("0 9 1-7 * */7", "Every month on the 1st to 7th at 09:00, only on Sundays"),
        ("0 9 31 * *", "Every month on the 31st at 09:00, skipping shorter months"),
        ("0 9 LW * *", "On the last weekday of the month at 09:00"),
        ("0 9 * * MON#2", "On the second Monday of the month at 09:00"),
        ("@YEARLY", "Every year on 1 January at 00:00"),
    ],
)
def test_is_described_in_english(text, description):
    assert build(text).description == description


def test_a_day_field_that_names_every_day_still_joins_with_or():
    assert shown("0 9 1-31 * 5", 2) == "03-01 09:00, 03-02 09:00"


def test_a_date_that_never_comes_leaves_the_weekdays():
    assert shown("0 9 31 2 1", 1) == "2028-02-07 09:00"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("* * * *", "4 fields"),
        ("0 0 9 * * *", "6 fields"),
        ("0 9 * * * /bin/report", "6 fields"),
        ("60 * * * *", "“60” is not a cron minute"),
        ("0 24 * * *", "“24” is not a cron hour"),
        ("0 9 ? * 1", "“\\?”"),
        ("*/0 * * * *", "\\*/0"),
        ("0 9 L/2 * *", "L/2"),
        ("0 9 * * 5-1", "5-1"),
        ("0 9 * * MON#6", "MON#6"),
        ("@reboot", "@reboot"),
    ],
)
def test_is_refused(text, names):
    with pytest.raises(ScheduleError, match=names):
        build(text)
