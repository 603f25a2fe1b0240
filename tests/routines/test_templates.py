from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from routines.dispatch.placeholders import fill
from scheddesk.testing import run
from tests.step_module import Clerk

MARCH = {
    "scheduled_for": datetime(2027, 4, 3, 8, tzinfo=UTC),
    "period_start": datetime(2027, 3, 1, tzinfo=UTC),
    "period_end": datetime(2027, 4, 1, tzinfo=UTC),
}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{period}, to {period_last_day}", "March 2027, to 2027-03-31"),
        ("{scheduled_for} {scheduled_for:stamp}", "2027-04-03 08:00 2027-04-03_080000"),
        (
            "{period_start:week} {period_start:quarter} {period_last_day:words}",
            "2027-W09 2027-Q1 31 March 2027",
        ),
        ("{period_start:%d.%m}", "01.03"),
        ("{period_start:%-d.%-m. %-H%% %%s %Q 5%}", "1.3. 0% %s %Q 5%"),
        ("{a} {{a}} {a: 1} { }", "{routine} {a} {a: 1} { }"),
        ("{b}", "No earlier step left a value named “b”. The values are: a."),
    ],
)
def test_a_text_is_filled_in(text, filled):
    assert run(Clerk, {"say": text}, values={"a": "{routine}"}, **MARCH).message == filled


@pytest.mark.parametrize(
    ("pattern", "taken"),
    [("*.CSV; b*", "a [1].csv=1 b.txt=2"), ("a [1].*", "a [1].csv=1"), ("{a}", ""), ("{b}.*", "b.txt=2")],
)
def test_a_pattern_narrows_the_files_and_a_value_is_no_wildcard(pattern, taken):
    files = {"a [1].csv": "1", "b.txt": b"2", "c.pdf": "3"}
    assert run(Clerk, {"files": pattern}, files=files, values={"a": "*", "b": "B"}).message == taken


def test_seconds_since_1970_are_the_same_in_every_zone():
    in_tokyo = datetime(1970, 1, 2, 9, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert fill("{period_start:%s}", {"period_start": in_tokyo}) == "86400"


def test_an_admins_text_takes_named_formats_for_the_times_alone():
    assert fill("{period_start:month} {a:date}", MARCH | {"a": "x"}) == "2027-03 {a:date}"
