"""No page shows English that is not marked for translation."""

import io
import re
import zipfile

import pytest
from babel.dates import get_day_names, get_month_names
from django.urls import get_resolver
from django.utils.translation import trans_real

from checklist.models import Run
from routines.dispatch import Outcome, Result
from routines.phrases import phrase
from tests.pseudo_language import Catalogue, texts_in
from tests.scheddesk.test_every_url import address, routes

AS_THEY_ARE = {
    *("ada", "otto", "office", "Test", "job", "Region"),  # the names in these tests
    *("English", "Deutsch", "Windows", "cron", "Oracle", "Server"),
    *("every", "weekday", "daily"),  # schedules are typed in English
    *(
        "order",
        "region",
        "Authorization",
        "Bearer",
        "sales",
        "key",
        "attempt",
        "routine",
        "name",
    ),  # in examples
    *get_day_names(locale="de").values(),
    *get_month_names(locale="de").values(),
}
NOT_PAGES = ("api/", "logout/", "help/", "healthz", "metrics")


@pytest.fixture
def reader(client_as, monkeypatch):
    monkeypatch.setitem(trans_real._translations, "de", Catalogue())
    client = client_as("admin")
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de"
    return client


def test_every_page_is_marked_for_translation(office, reader):
    routine = office.routine("Отчёт", max_attempts=1)
    office.work_until("03-01 07:00", lambda claim: Result(outcome=Outcome.FAILED, message=phrase("Stopped.")))
    things = routine, office.task(routine, "03-01 06:00"), Run.objects.get()
    left = {}
    for route, _methods in routes(get_resolver().url_patterns):
        if route.startswith(NOT_PAGES):
            continue
        page = reader.get(f"/{address(route, *things)}")
        if "html" in page.get("Content-Type", "") and not page.streaming:
            words = re.findall(
                r"(?<![\w./\\:{-])[A-Z]?[a-z]{3,}\b(?![./_:-]\w)", " ".join(texts_in(page.text))
            )
            left |= {word: route for word in words if word not in AS_THEY_ARE}
    assert not left, f"Mark these for translation: {left}"
    with zipfile.ZipFile(io.BytesIO(reader.get("/reports/report.xlsx").getvalue())) as workbook:
        sheets = b"".join(map(workbook.read, workbook.namelist())).decode()
    assert Catalogue().gettext("Stopped.") in sheets
