import json
import re
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from checklist.models import Lease, Scheduler
from tests.conftest import PASSWORD
from tests.site import ROOT

pytestmark = pytest.mark.django_db


def scheduler_seen(seconds_ago=0, *, paused=False, problem=""):
    seen = timezone.now() - timedelta(seconds=seconds_ago)
    holder = Scheduler.objects.create(
        host="h", pid=1, workers=1, started_at=seen, seen_at=seen, problem=problem
    )
    Lease(id=1, holder=holder, seen_at=seen, paused=paused).save()


@contextmanager
def database_down(error=OperationalError):
    def refuse(*args):
        raise error("the server closed the connection")

    # Unless queries are being captured, plain SQL goes past Django's cursor and so past its wrappers.
    with CaptureQueriesContext(connection), connection.execute_wrapper(refuse):
        yield


def test_healthz_needs_a_database_and_a_scheduler(client, viewer_client):
    assert client.get("/healthz").status_code == 503
    scheduler_seen()
    assert client.get("/healthz").status_code == 200
    with database_down():
        response = viewer_client.get("/healthz")
    assert (response.status_code, response.json()["database"]) == (503, "down")


def test_the_banner_says_how_the_scheduler_is(viewer_client):
    assert "No scheduler has started yet" in viewer_client.get("/me/").text
    scheduler_seen(600)
    assert "No scheduler has been running since <time" in viewer_client.get("/status/").text
    scheduler_seen(paused=True)
    assert "The scheduler is paused" in viewer_client.get("/status/").text
    scheduler_seen(problem="The disk is <full>.")
    assert "The disk is &lt;full&gt;." in viewer_client.get("/status/").text
    scheduler_seen()
    assert 'class="banner' not in viewer_client.get("/status/").text


def test_only_admins_are_offered_settings(operator_client, admin_client):
    assert ['href="/settings/"' in c.get("/me/").text for c in (operator_client, admin_client)] == [
        False,
        True,
    ]


def test_the_zone_is_the_readers_choice_then_the_browsers_then_the_setting(viewer_client):
    def zone():
        return viewer_client.get("/me/").context["reader_zone"]

    viewer_client.cookies["timezone"] = "..%2F%00nonsense"
    assert zone() == "UTC"
    viewer_client.cookies["timezone"] = "Asia%2FTokyo"
    assert zone() == "Asia/Tokyo"
    viewer_client.post("/me/", {"timezone": "Europe/Paris", "theme": "dark"})
    assert zone() == "Europe/Paris"


def test_a_refresh_leaves_messages_for_the_next_page(viewer_client):
    viewer_client.post("/me/", {"theme": "dark"})
    assert "Saved your" not in viewer_client.get("/me/", headers={"X-Refresh": "1"}).text
    assert "Saved your" in viewer_client.get("/me/").text


def test_a_dialog_ends_with_a_toast_and_a_refresh(admin_client):
    data = {"username": "zoe", "name": "Zoë\u2028", "role": "viewer", "new_password": PASSWORD}
    response = admin_client.post("/settings/people/new/", data, headers={"HX-Request": "true"})
    assert json.loads(response["HX-Trigger"]) == {
        "done": {},
        "toasts": {"messages": [{"text": "Saved Zoë.", "level": "success"}]},
    }
    assert "Saved Zoë" not in admin_client.get("/me/").text


def test_errors_are_a_page_a_sentence_or_json(viewer_client):
    assert "This needs the admin role." in viewer_client.get("/settings/").text
    assert "<h1>There is nothing at this address." in viewer_client.get("/nowhere/").text
    sentence = viewer_client.get("/nowhere/", headers={"HX-Request": "true"})
    assert sentence.text.startswith("There is nothing at this address.")
    assert viewer_client.get("/api/nowhere/").json() == {"detail": "There is nothing at this address."}


def test_a_stale_form_and_a_strange_host_are_explained(settings):
    response = Client(enforce_csrf_checks=True).post("/login/")
    assert (response.status_code, "That form is out of date." in response.text) == (403, True)
    settings.ALLOWED_HOSTS = ["tasks.example.com"]
    response = Client().get("/login/")
    assert (response.status_code, "could not read that request" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("error", "status", "says"),
    [(OperationalError, 503, "cannot use its database"), (RuntimeError, 500, "Something went wrong")],
)
def test_the_error_page_needs_no_database(viewer_client, error, status, says):
    viewer_client.raise_request_exception = False
    with database_down(error):
        response = viewer_client.get("/me/")
    assert (response.status_code, says in response.text) == (status, True)


def test_no_template_has_inline_script_or_style(client):
    assert "default-src 'self'" in client.get("/login/")["Content-Security-Policy"]
    inline = re.compile(r"<style|\sstyle=|\son[a-z]+=[\"']|\shx-on|<script(?![^>]*(src=|application/json))")
    # Mail has no content security policy, and no style sheets either.
    pages = [
        path
        for path in (ROOT / "templates").rglob("*.html")
        if "mail" not in path.relative_to(ROOT).as_posix()
    ]
    assert [path.name for path in pages if inline.search(path.read_text(encoding="utf-8"))] == []
