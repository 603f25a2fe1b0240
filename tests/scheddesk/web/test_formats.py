"""A reader's language and formats, from their browser and from Preferences."""

import re
from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError
from django.template import engines
from django.utils import translation
from django.utils.html import strip_tags

from routines import formats
from routines.dispatch.templates import built_in_values, fill_template, period_in_words
from routines.phrases import phrase, stored_form, translated
from scheddesk.accounts.models import Person
from scheddesk.accounts.reading import Reading
from scheddesk.common import words
from scheddesk.common.length_field import SecondsField
from scheddesk.web.days import DayRange
from tests.site import ROOT

AT = datetime(2027, 3, 17, 17, 5, tzinfo=UTC)


def sample(reading):
    with reading.active():
        reader = formats.current()
        said = [words.when(AT, AT), reader.date(AT, "digits"), formats.number(1234.5), reader.first_weekday]
        return " ".join(f"{translation.get_language()} | {' | '.join(map(str, said))}".split())


@pytest.mark.parametrize(
    ("browser", "expected"),
    [
        ("en-US,en;q=0.9", "en-gb | Wed, March 17, 5:05 PM | 03/17/2027 | 1,234.5 | 6"),
        ("en-GB", "en-gb | Wed 17 March, 17:05 | 17/03/2027 | 1,234.5 | 0"),
        ("en-AU", "en-gb | Wed 17 March, 5:05 pm | 17/03/2027 | 1,234.5 | 0"),
        ("en-CA", "en-gb | Wed, March 17, 5:05 p.m. | 2027-03-17 | 1,234.5 | 6"),
        ("de-DE", "de | Mi., 17. März, 17:05 | 17.03.2027 | 1.234,5 | 0"),
        ("de,en-US;q=0.7,en;q=0.3", "de | Mi., 17. März, 17:05 | 17.03.2027 | 1.234,5 | 0"),
        ("de,de-CH;q=0.9", "de | Mi., 17. März, 17:05 | 17.03.2027 | 1'234.5 | 0"),
        ("de-AT", "de | Mi., 17. März, 17:05 | 17.03.2027 | 1.234,5 | 0"),
        ("fr-FR", "fr | mer. 17 mars, 17:05 | 17/03/2027 | 1 234,5 | 0"),
        ("fr-CA", "fr | mer. 17 mars, 17 h 05 | 2027-03-17 | 1 234,5 | 6"),
        ("fr-CH", "fr | mer. 17 mars, 17:05 | 17.03.2027 | 1'234,5 | 0"),
        ("nl-NL", "en-gb | Wed 17 March, 17:05 | 17-03-2027 | 1.234,5 | 0"),
        ("nl-BE,fr;q=0.8", "fr | mer. 17 mars, 17:05 | 17/03/2027 | 1.234,5 | 0"),
        ("sv-SE", "en-gb | Wed 17 March, 17:05 | 2027-03-17 | 1 234,5 | 0"),
        *[
            (header, "en-gb | Wed 17 March, 17:05 | 17/03/2027 | 1,234.5 | 0")
            for header in ("", "en", "*", "xx-YY", "de;q=0", "../../de", "en-ZZZZZZ-x")
        ],
    ],
)
def test_formats_follow_the_browser(browser, expected):
    assert sample(Reading.of(None, browser, "UTC")).replace("’", "'") == expected


def test_each_choice_overrides_the_browser_by_itself():
    def chosen(**choices):
        return sample(Reading.of(Person(**choices), "de-DE", "UTC"))

    assert chosen(language="fr") == "fr | mer. 17 mars, 17:05 | 17.03.2027 | 1.234,5 | 0"
    assert chosen(hours=12, week_start=6) == "de | Mi., 17. März, 5:05 PM | 17.03.2027 | 1.234,5 | 6"
    assert chosen(language="en-gb", dates_as_in="en-US", numbers_as_in="en-GB") == (
        "en-gb | Wed, March 17, 17:05 | 03/17/2027 | 1,234.5 | 0"
    )


@pytest.mark.parametrize(
    "browser", ["en-US", "en-GB", "de-AT", "fr-CA", "ja-JP", "zh-Hant-TW", "ar-EG", "es-419"]
)
def test_every_style_names_its_parts(browser):
    reader = Reading.of(None, browser).formats
    for style, skeleton in formats.DATE_STYLES.items():
        text = reader.date(date(2027, 3, 17), style)
        assert ("2027" in text, "17" in text) == ("y" in skeleton, "d" in skeleton), (style, text)


def test_templates_write_plain_numbers_in_any_language():
    with Reading.of(None, "de-DE").active():
        page = engines["django"].from_string("{{ x }} {{ n }} {{ n|thousands }} {{ n|filesizeformat }}")
        assert page.render({"x": 0.5, "n": 1536}) == "0.5 1536 1.536 1,5\xa0KB"


def test_no_template_asks_django_to_localise_or_words_a_day_itself():
    asks = re.compile(
        r"""floatformat|intcomma|localize|\|time\b|\|date(?!_|:["'](Y-m-d(\\TH:i)?|[YjT])["'])"""
    )
    assert not [
        path.name for path in (ROOT / "templates").rglob("*.html") if asks.search(path.read_text("utf-8"))
    ]


@pytest.mark.django_db
def test_the_login_page_follows_the_browser(client, person):
    person("admin")
    response = client.get("/login/", headers={"Accept-Language": "de-CH"})
    assert 'lang="de-CH"' in response.text and "Passwort" in response.text
    assert "Accept-Language" in response["Vary"]


def test_preferences_show_an_example_and_then_hold(office, viewer_client):
    chosen = {"language": "en-gb", "dates_as_in": "en-US", "hours": "12", "week_start": "5", "theme": "auto"}
    browser = {"Accept-Language": "de-DE"}
    example = " ".join(strip_tags(viewer_client.get("/me/example/", chosen, headers=browser).text).split())
    assert "Monday, March 1, 2027, 12:00 AM · 12/31/2027 · 1.234.567,89" in example
    assert viewer_client.get("/me/example/", {"hours": "13", "dates_as_in": "../x"}).status_code == 200
    assert Person.objects.get().hours is None
    office.routine()
    viewer_client.post("/me/", chosen, headers=browser)
    calendar = viewer_client.get("/calendar/?view=week", headers=browser).text
    assert "February 27 to March 5, 2027" in calendar
    assert 'data-date="2027-02-27"' in calendar


def test_the_browser_is_remembered_for_mail(viewer_client):
    viewer_client.cookies["timezone"] = "America/Toronto"
    viewer_client.get("/me/", headers={"Accept-Language": "fr-CA"})
    viewer_client.get("/me/", headers={"Accept-Language": "de", "X-Refresh": "1"})
    viewer_client.get("/me/")
    assert sample(Reading.of(Person.objects.get())) == "fr | mer. 17 mars, 13 h 05 | 2027-03-17 | 1 234,5 | 6"


@pytest.mark.parametrize(
    "path", ["/api/v1/routines/", "/api/v1/events/?since=x", "/reports/summary.csv", "/routines/export/"]
)
def test_what_programs_read_is_the_same_for_every_browser(office, operator_client, path):
    office.routine()
    office.work_until("03-02 12:00")
    answers = [
        operator_client.get(path, headers={"Accept-Language": each}) for each in ("en-GB", "de", "en-US")
    ]
    assert answers[0].status_code != 404
    assert len({answer.getvalue() for answer in answers}) == 1


def test_values_in_steps_do_not_follow_the_reader():
    values = built_in_values("", AT, AT.replace(hour=0, minute=0), datetime(2027, 3, 19, tzinfo=UTC))
    with Reading.of(None, "de").active():
        assert fill_template("{scheduled_for:month_name}", values) == "March 2027"
        assert (
            period_in_words(values["period_start"], values["period_end"]) == "17 March 2027 to 18 March 2027"
        )


def test_a_stored_time_is_read_in_the_readers_formats():
    stored = stored_form(phrase("%(time)s", time=AT))
    with Reading.of(None, "en-US").active():
        assert translated(stored).split() == ["Wed,", "Mar", "17,", "2027,", "5:05", "PM", "UTC"]


@pytest.mark.parametrize(
    ("browser", "typed", "seconds"),
    [
        *[("de", "1,5 h", 5400), ("de", "1.5 h", 5400), ("de", "2 weeks", 14 * 86400), ("de", "1.000", None)],
        *[("de", "1.500 s", None), ("en", "1.500 min", 90), ("en", "1,500 s", None), ("fr", "1.000 s", None)],
    ],
)
def test_a_length_is_typed_in_the_readers_format(browser, typed, seconds):
    with Reading.of(None, browser).active():
        if seconds:
            assert SecondsField().clean(typed) == seconds
        else:
            with pytest.raises(ValidationError):
                SecondsField().clean(typed)


@pytest.mark.parametrize("browser", ["de", "fr"])
def test_a_length_reads_back_as_it_is_shown(browser):
    field, lengths = (
        SecondsField(),
        [count * unit for unit in (1, 60, 3600, 86400, 604800) for count in (1, 2)],
    )
    with Reading.of(None, browser).active():
        assert [field.clean(field.prepare_value(length)) for length in lengths] == lengths


def test_a_whole_month_and_a_whole_year_take_their_own_words():
    with Reading.of(None, "de").active():
        assert DayRange.month_of(date(2027, 3, 1)).phrase == "im März 2027"
        assert DayRange(date(2027, 1, 1), date(2027, 12, 31)).phrase == "im Jahr 2027"
