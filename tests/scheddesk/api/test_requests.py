"""What holds for every request."""

import re

import pytest
from django.test import Client

from routines.models import Routine
from scheddesk.api.schema import openapi

LOAD = '{"name": "Büro", "schedule": "daily", "module": "job"%s}'


@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[]",
        "7",
        b"\xff\xfe{\0}\0",
        "[" * 100_000,
        LOAD % ', "note": "\\ud800"',
        LOAD % ', "\\ud800\\u0000": 1',
        LOAD % ', "timeout": 1e999',
        LOAD % ', "timeout": NaN',
        LOAD % f', "timeout": {"9" * 400}',
        LOAD % f', "timeout": {"9" * 5000}',
        LOAD % f', "parameters": {{"region": {"[" * 500}{"]" * 500}}}',
    ],
    ids=lambda body: ascii(body[-30:]),
)
def test_a_body_that_cannot_be_stored_is_a_400(api, body):
    api.post("routines/", body, 400, content_type="application/json")
    assert not Routine.objects.exists()


def test_a_byte_order_mark_and_a_missing_slash_do_no_harm(api, nobody):
    body = (LOAD % "").encode("utf-8-sig")
    nobody.post("routines", body, 401, content_type="application/json")
    assert api.post("routines", body, 201, content_type="application/json")["name"] == "Büro"
    assert "detail" in api.get("nothing", 404)


@pytest.mark.parametrize("path", ["/api/v1/scheduler/pause/", "/api/v1/scheduler/pause"])
def test_a_browsers_login_needs_the_csrf_token_to_change_anything(person, path):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(person("admin"), "django.contrib.auth.backends.ModelBackend")
    assert browser.post(path).status_code == 403
    assert browser.get("/api/v1/scheduler/").json()["paused"] is False


def test_a_limit_over_the_most_is_the_most(office, api):
    office.routine(schedule="every minute")
    assert len(api.get("tasks/?state=planned&limit=5000")["results"]) == 1000


@pytest.mark.parametrize("label", ["application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_whatever_it_is_called(api, label):
    assert api.post("routines/", LOAD % "", 201, content_type=label)["name"] == "Büro"
    assert "JSON" in api.post("routines/", "name=Load", 400, content_type=label)["detail"]


def test_any_action_may_be_confirmed_but_none_ignores_a_dry_run(office, api):
    path = f"routines/{office.routine().pk}/"
    assert api.patch(path, {"max_attempts": 5, "confirm": True, "dry_run": False})["version"] == 2
    assert "dry_run" in api.post(f"{path}run/", {"dry_run": True}, 400)
    assert api.all("tasks/") == []


def test_no_change_ignores_a_dry_run_in_the_wrong_place(admin):
    calls = [
        (method, re.sub(r"\{\w+\}", "1", path.removeprefix("/api/v1/")), "requestBody" in operation)
        for path, operations in openapi()["paths"].items()
        for method, operation in operations.items()
        if method != "get" and not re.search("/(callbacks/|(imports|holidays|preview)/$)", path)
    ]
    assert len(calls) > 50
    for method, path, takes_a_body in calls:
        assert "body" in admin.send(method, f"{path}?dry_run=true", {}, 400)["dry_run"][0]
        if not takes_a_body:
            assert "dry_run" in admin.send(method, path, {"dry_run": True}, 400)


def test_a_refusal_says_what_would_do(api, nobody):
    assert "Bearer" in nobody.get("routines/", 401)["detail"]
    assert "marked_done" in api.get("tasks/?state=done", 400)["state"][0]
    refused = api.post("routines/", LOAD % ', "catch_up": "all"', 400, content_type="application/json")
    assert refused == {"catch_up": ["“all” is not one of: each, together, ask."]}
