from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from checklist.claims import RunReport
from checklist.models import Run
from checklist.models.run import callback_token
from scheddesk.modules.http.models import Endpoint
from scheddesk.modules.secrets.models import Secret
from tests.office import FAILURE, SUCCESS


@pytest.fixture
def run(office):
    office.routine(timezone="Europe/Berlin")
    office.set_clock("03-03 12:00")
    [claim] = office.tick()
    return Run.objects.get(pk=claim.run_id)


@pytest.fixture
def callback(run):
    return f"callbacks/{callback_token(run.pk, run.started_at)}/"


def test_events_are_filtered_and_paged_in_either_order(office, api):
    load, _other = office.routine(max_attempts=1), office.routine("Other")
    office.work_until("03-02 12:00", lambda claim: FAILURE if office.now.day == 2 else SUCCESS)
    own = f"events/?routine={load.pk}"
    assert api.all(f"{own}&limit=2", "kind") == ["created", "started", "succeeded", "started", "failed"]
    assert api.all("events/?order=newest&limit=3") == api.all("events/")[::-1]
    assert api.all(f"{own}&state=failed,succeeded", "kind") == ["succeeded", "failed"]
    assert api.all(f"{own}&state=failed&kind=started") == []
    assert api.all("events/?actor=otto", "kind") == ["created", "created"]
    assert api.all(f"{own}&since=2027-03-01T01:00&until=2027-03-01T06:00", "kind") == ["started", "succeeded"]
    assert api.all(f"{own}&from=2027-03-02T06:00&to=2027-03-02T06:00", "kind") == ["started", "failed"]


def test_a_range_finds_an_event_about_many_tasks_and_one_about_none(office, api):
    routine = office.routine()
    office.set_clock("03-09 12:00")
    api.post("tasks/bulk/", {"action": "cancel", "routines": [routine.pk]})
    api.post(f"routines/{routine.pk}/pause/")
    assert api.all("events/?from=2027-03-05&limit=1", "kind") == ["cancelled", "paused"]
    assert api.all("events/?from=2027-03-05&to=2027-03-06", "kind") == ["cancelled"]


def test_runs_are_filtered_and_paged(office, api):
    load, _other = office.routine(max_attempts=2), office.routine("Other")
    office.work_until("03-02 12:00", lambda claim: FAILURE if office.now.day == 2 else SUCCESS)
    assert api.all(f"runs/?routine={load.pk}&limit=1", "attempt") == [1, 1, 2]
    assert api.all(f"runs/?routine={load.pk}&from=2027-03-02", "state") == ["failed", "failed"]
    assert len(api.all("runs/?state=succeeded")) == 2
    assert api.all("runs/?order=newest&limit=2") == api.all("runs/")[::-1]


def test_a_longer_list_takes_no_more_queries(office, api):
    def queries(names, now, later):
        for name in names:
            routine = office.routine(name, "hourly", after=[first.pk])
            move = {"action": "reschedule", "routines": routine.pk, "from": "2027-03-02", "shift": 1}
            api.post("tasks/bulk/", move | {"to": "2027-03-02T01:00", "version": 1})
        office.work_until(now)
        office.set_clock(later)
        office.tick()
        counts = {}
        for path in ("routines", "tasks", "checklist", "adhocs", "events", "runs", "scheduler"):
            api.get(f"{path}/")
            with CaptureQueriesContext(connection) as captured:
                api.get(f"{path}/")
            counts[path] = len(captured)
        return counts

    first = office.routine()
    assert queries("A", "03-01 01:30", "03-01 03:30") == queries("BCDE", "03-01 04:30", "03-01 07:30")


def test_output_is_text_and_files_are_downloads(run, viewer, admin):
    (run.folder / "files" / "a b").mkdir(parents=True)
    (run.folder / "output.0").write_bytes(b"<b>12 rows</b>\n::progress 40 Loading\n")
    (run.folder / "files" / "a b" / "März #1.html").write_text("<h1>Report</h1>")
    Run.objects.update(used={"argv": ["load", "--password", "x"]})

    output = viewer.client.get(f"/api/v1/runs/{run.pk}/output/", headers={"Accept": "text/plain"})
    assert (output.text, output["Content-Type"]) == ("<b>12 rows</b>\n", "text/plain; charset=utf-8")
    shown = viewer.get(f"runs/{run.pk}/")
    assert shown["progress"] == {"percent": 40, "message": "Loading"}
    assert "used" not in shown
    assert admin.get(f"runs/{run.pk}/")["used"]["argv"][0] == "load"
    [file] = viewer.all(f"runs/{run.pk}/files/")
    assert [file] == shown["files"]
    download = viewer.client.get(file["url"], headers={"Accept": "text/html"})
    assert download.getvalue() == b"<h1>Report</h1>"
    assert (download["Content-Type"], download["X-Content-Type-Options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert download["Content-Disposition"].startswith("attachment")
    viewer.get(f"runs/{run.pk}/files/../output.0", 404)


def test_a_callback_needs_no_login_and_counts_once(run, callback, nobody, api):
    nobody.post(callback, {"status": "progress", "percent": 50, "message": "Half"})
    assert api.get(f"runs/{run.pk}/")["progress"] == {"percent": 50, "message": "Half"}
    report = {"status": "success", "message": "ok", "covers_until": "2027-03-02T06:00:00", "rows": 12}
    assert nobody.post(callback, report) == {"status": "success", "counted": True, "ignored": ["rows"]}
    assert api.all("tasks/", "state") == ["succeeded", "succeeded", "waiting"]
    for status in ("failure", "success", "progress"):
        assert nobody.post(callback, {"status": status})["counted"] is False
    assert api.all("events/?kind=report_ignored", "kind") == ["report_ignored"] * 2
    assert api.get(f"runs/{run.pk}/")["message"] == "ok"


def test_a_commands_own_report_keeps_its_delay_until_it_exits(office, run, callback, nobody):
    Run.objects.update(detached=True)
    nobody.post(callback, {"status": "failure", "retry_after": 7200, "values": {"rows": "3"}})
    office.tick([RunReport(run_id=run.pk, result=SUCCESS)])
    run.task.refresh_from_db()
    assert (run.task.state, run.task.run_at) == ("retrying", office.now + timedelta(hours=2))


def test_a_wrong_token_or_status_changes_nothing(run, callback, nobody):
    nobody.post(f"callbacks/{run.pk}-{'0' * 40}/", {"status": "success"}, 404)
    assert "status" in nobody.post(callback, {"status": "done"}, 400)
    assert Run.objects.get().state == "running"


@pytest.mark.parametrize(
    "body", ['{"status": "failure", "permanent": true}', "status=failure&permanent=true"]
)
def test_a_callback_is_read_as_curl_sends_it(callback, nobody, api, body):
    nobody.post(callback, body, content_type="application/x-www-form-urlencoded")
    assert api.all("tasks/", "state")[0] == "failed"


def test_a_callbacks_message_is_masked_and_never_a_reason_to_refuse(callback, nobody):
    Secret.objects.create(name="erp", value="hunter2-hunter2")
    Endpoint.objects.create(name="erp", url="http://127.0.0.1/", signing_key="sign-here")
    message = f"hunter2-hunter2\0 sign-here {callback}" + "x" * 5000
    nobody.post(callback, {"status": "success", "message": message})
    assert Run.objects.get().message.startswith("*** *** callbacks/***/xxx")


@pytest.mark.parametrize("path", ["events", "runs"])
def test_a_range_gives_the_same_whatever_the_pages_and_the_order(office, api, path):
    routines = [office.routine(name, max_attempts=2) for name in "ABC"]
    api.create(f"routines/{routines[0].pk}/run/", run_at="2027-03-02T06:00")
    office.work_until("03-03 12:00", lambda claim: FAILURE if claim.routine != "B" else SUCCESS)
    for query in (
        "",
        "&state=failed",
        "&state=succeeded,failed",
        f"&routine={routines[0].pk},{routines[1].pk}",
    ):
        whole = [each for each in api.all(f"{path}/?{query}") if "03-02" in (each["scheduled_for"] or "")]
        ranged = f"{path}/?from=2027-03-02&to=2027-03-02&limit=3{query}"
        assert sorted(api.all(ranged, "id")) == sorted(each["id"] for each in whole) != []
        assert api.all(f"{ranged}&order=newest") == api.all(ranged)[::-1]
