import io
import json
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from routines.models import Calendar

FILE = json.loads((Path(__file__).parents[2] / "routines/schedule/cases.json").read_text(encoding="utf-8"))


def test_every_schedule_case(admin, viewer):
    for name, calendar in FILE["calendars"].items():
        admin.create("calendars/", name=name, **calendar)
    for case in FILE["cases"]:
        body = {name: value for name, value in case.items() if name not in ("times", "refused", "names")}
        if case.get("refused"):
            [problem] = viewer.post("schedules/preview/", body, 400)["schedule"]
            assert case.get("names", "") in problem.lower(), case
        else:
            assert viewer.post("schedules/preview/", body)["times"] == case["times"], case


def test_it_starts_from_now_and_says_when_a_holiday_moved_a_time(office, viewer):
    Calendar.objects.create(name="England", country="GB", subdivision="ENG")
    body = {"schedule": "monthly on the 26th at 9:00", "calendar": "England", "on_day_off": "before"}
    answer = viewer.post("schedules/preview/", body)
    assert (len(answer["times"]), answer["times"][0]) == (5, "2027-03-25T09:00:00Z")
    assert "Good Friday" in answer["notes"][0]


def command(*args):
    call_command("preview", *args, stdout=(output := io.StringIO()))
    return output.getvalue().splitlines()


def test_the_command_prints_the_description_and_the_times(office):
    description, *times = command("0 9 * * 5", "--timezone", "Europe/Berlin", "--count", "2")
    assert "Friday" in description
    assert times == ["Fri 2027-03-05 09:00:00+01:00", "Fri 2027-03-12 09:00:00+01:00"]


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["every Tuesdya"], "(?i)tuesdya"),
        (["daily", "--timezone", "Mars"], "Mars"),
        (["daily", "--count", "0"], "count"),
        (["daily", "--calendar", "Atlantis"], "Atlantis"),
    ],
)
def test_the_command_names_what_is_wrong(db, args, named):
    with pytest.raises(CommandError, match=named):
        command(*args)
