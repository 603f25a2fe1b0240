from dataclasses import replace
from datetime import date, timedelta

import pytest

from routines.schedule import ScheduleError, WorkingDays, countries, markets, subdivisions
from tests.routines.schedule.series import ENGLAND

OFFICE = replace(
    ENGLAND,
    days_off=frozenset({date(2027, 4, 1)}),
    working_days=frozenset({date(2027, 3, 28), date(2027, 3, 29)}),
)


def test_says_why_a_day_is_off():
    week = [OFFICE.why_off(date(2027, 3, 26) + timedelta(days)) for days in range(7)]
    assert week == ["Good Friday", "Saturday", None, None, None, None, "a day off"]


def test_masks_agree_with_single_days():
    start = date(2026, 12, 20)
    mask = OFFICE.working_mask(start.toordinal(), 400)
    assert all(bool(mask >> n & 1) == OFFICE.is_working(start + timedelta(n)) for n in range(400))


def test_holidays_are_named_in_english_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    assert WorkingDays(country="DE", subdivision="BW").why_off(date(2027, 1, 6)) == "Epiphany"


def test_a_market_has_its_own_holidays():
    good_friday = date(2027, 3, 26)
    assert WorkingDays(country="US").is_working(good_friday)
    assert not WorkingDays(market="XNYS").is_working(good_friday)


def test_pickers_offer_codes_that_pass_the_check():
    assert countries()["GB"] == "United Kingdom"
    assert subdivisions("GB")["SCT"] == "Scotland"
    assert markets()["XNYS"] == "New York Stock Exchange"
    for subdivision in subdivisions("DE"):
        WorkingDays(country="DE", subdivision=subdivision).check()
    for market in markets():
        WorkingDays(market=market).check()


@pytest.mark.parametrize(
    ("calendar", "names"),
    [
        (WorkingDays(country="XX"), "“XX” is not a known country"),
        (WorkingDays(country="utils"), "not a known country"),
        (WorkingDays(country="GB"), "ENG, NIR, SCT or WLS"),
        (WorkingDays(country="UK"), "ENG, NIR, SCT or WLS"),
        (WorkingDays(country="DE", subdivision="ZZ"), "“ZZ” is not a region"),
        (WorkingDays(subdivision="BY"), "needs its country"),
        (WorkingDays(market="US"), "“US” is not a known market"),
        (WorkingDays(country="US", market="XNYS"), "not both"),
        (WorkingDays(weekend=frozenset(range(7))), "at least one working day"),
        (replace(OFFICE, days_off=OFFICE.working_days), "2027-03-28 is listed both"),
    ],
)
def test_check_names_the_cause(calendar, names):
    with pytest.raises(ScheduleError, match=names):
        calendar.check()
