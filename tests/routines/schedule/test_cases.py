import json
from datetime import date
from pathlib import Path

import pytest

from routines.schedule import WEEKDAY_CODES, ScheduleError, WorkingDays
from tests.routines.schedule.series import build, instant, walk

FILE = json.loads((Path(__file__).parent / "cases.json").read_text(encoding="utf-8"))
GOOD = [case for case in FILE["cases"] if not case.get("refused")]
REFUSED = [case for case in FILE["cases"] if case.get("refused")]


def calendar(name):
    given = FILE["calendars"].get(name, {})
    return WorkingDays(
        country=given.get("country", ""),
        subdivision=given.get("subdivision", ""),
        weekend=frozenset(map(WEEKDAY_CODES.index, given.get("weekend", ["sat", "sun"]))),
        days_off=frozenset(map(date.fromisoformat, given.get("days_off", []))),
        working_days=frozenset(map(date.fromisoformat, given.get("working_days", []))),
    )


@pytest.mark.parametrize("case", GOOD, ids=lambda case: case["schedule"])
def test_gives_the_right_times(case):
    schedule = build(
        case["schedule"],
        case["first_run"],
        case["timezone"],
        working_days=calendar(case.get("calendar")),
        on_day_off=case.get("on_day_off", "run"),
    )
    after = max(instant(case["after"]), instant(case["first_run"], case["timezone"]) - 1)
    assert walk(schedule, after, case["count"]) == [instant(time) for time in case["times"]]
    assert schedule.description[0].isupper()


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case["schedule"])
def test_is_refused(case):
    with pytest.raises(ScheduleError, match=f"(?i){case.get('names', '.')}"):
        build(case["schedule"], zone=case["timezone"])
