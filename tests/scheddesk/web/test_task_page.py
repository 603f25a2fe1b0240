from dataclasses import replace

import pytest

from checklist.actions.adhocs import reschedule, run_now
from checklist.actions.reopen import invalidate, retry
from checklist.actions.routines import archive
from checklist.actor import Actor
from checklist.models import Run
from checklist.output import RunOutput
from routines.models import Chain
from scheddesk.runner import secret_files
from tests.office import FAILURE, SUCCESS, at
from tests.pages import queries_for, read, task_url


@pytest.fixture
def failed(office):
    sales = office.routine(max_attempts=1, parameters={"region": "north"})
    [claim] = office.work_until("03-01 12:00", FAILURE)
    (claim.folder / "files").mkdir(parents=True)
    return office.task(sales, "03-01 06:00"), claim


def test_a_planned_task_with_an_adhoc(office, operator_client):
    sales = office.routine(parameters={"region": "north"})
    friday = office.one(sales, "03-05 06:00")
    reschedule(
        friday, run_at=at("03-04 09:00"), parameters={"region": "<b>east"}, message="Audit", by=Actor("otto")
    )

    page = read(operator_client, task_url(office.task(sales, "03-05 06:00")))

    assert "Planned for Thu 4 March, 09:00" in page.text
    assert (
        "Period Thu 4 March, 06:00 to Fri 5 March, 06:00 Runs Test job Region <b>east this task only"
        in page.text
    )
    assert "Given other parameters. otto: Audit" in page.text
    assert list(page.buttons) == ["Move or change", "Undo the move", "Mark done", "Cancel"]


@pytest.mark.parametrize(
    ("period", "words"),
    [
        ("previous_day", "Sun 28 February"),
        ("previous_week", "Mon 22 February to Sun 28 February"),
        ("previous_month", "February 2027"),
        ("previous_quarter", "October 2026 to December 2026"),
    ],
)
def test_a_whole_period_is_named_for_a_reader_in_any_zone(office, viewer_client, period, words):
    sales = office.routine(period=period)
    viewer_client.cookies["timezone"] = "America/Chicago"

    assert f"Period {words} Runs" in read(viewer_client, task_url(office.task(sales, "03-01 06:00"))).text


def test_a_waiting_task_says_why(office, viewer_client):
    sales = office.routine()
    office.outage_until("03-02 12:00")

    page = read(viewer_client, task_url(office.task(sales, "03-01 06:00")))

    assert "Why it waits: No scheduler is running." in page.text
    assert page.buttons == {}


def test_a_time_that_is_no_task_is_not_found(office, viewer_client):
    sales = office.routine()

    for task_id in ("1803880801", "1803880800-1", "friday", "99999999999999"):
        assert viewer_client.get(f"/routines/{sales.pk}/tasks/{task_id}/").status_code == 404


def test_output_is_text_with_its_traceback_folded_and_its_start_linked(failed, viewer_client):
    task, claim = failed
    output = "first line\n" + "x" * 30_000 + "<script>\nTraceback (most recent call last):\nKeyError"
    (claim.folder / "output.0").write_bytes(output.encode())

    html = viewer_client.get(task_url(task)).text

    assert "first line" not in html
    assert html.index("&lt;script&gt;") < html.index("Details for a programmer") < html.index("KeyError")
    whole = viewer_client.get(f"/runs/{claim.run_id}/output/")
    assert (whole.text, whole["Content-Type"]) == (output, "text/plain; charset=utf-8")


def test_a_file_is_only_ever_a_download(failed, viewer_client, client):
    task, claim = failed
    (claim.folder / "files" / "März #1.html").write_text("<h1>Sales</h1>")
    (claim.folder / "output.0").write_text("not attached")
    url = f"/runs/{claim.run_id}/files/M%C3%A4rz%20%231.html"

    assert url in viewer_client.get(task_url(task)).text
    response = viewer_client.get(url)
    assert b"".join(response) == b"<h1>Sales</h1>"
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")
    assert viewer_client.get(f"/runs/{claim.run_id}/files/../output.0").status_code == 404
    assert client.get(url).status_code == 302


def test_only_an_admin_gets_a_file_that_holds_a_secret(failed, operator_client, admin_client):
    task, claim = failed
    output, url = RunOutput(claim.folder), f"/runs/{claim.run_id}/files/debug.txt"
    (output.files_folder / "debug.txt").write_text("hunter2")
    secret_files.save(
        str(output.verdicts_file), secret_files.check_folder(str(output.files_folder), [b"hunter2"])
    )

    page = operator_client.get(task_url(task)).text
    assert "It holds a secret." in page and url not in page
    assert operator_client.get(url).status_code == 403
    assert url in admin_client.get(task_url(task)).text
    assert b"".join(admin_client.get(url)) == b"hunter2"


def test_only_an_admin_sees_what_a_run_used(failed, operator_client, admin_client):
    task, _claim = failed
    Run.objects.update(used={"argv": ["load", "--password", "open sesame"]})

    assert "sesame" not in operator_client.get(task_url(task)).text
    assert "load --password 'open sesame'" in read(admin_client, task_url(task)).text


def test_a_running_task_shows_its_progress(office, operator_client):
    task = run_now(office.routine(), by=Actor("otto"))
    [claim] = office.tick()
    RunOutput(claim.folder).set_progress(25, "Reading the tills")

    page = read(operator_client, task_url(task))

    assert "Running since 00:00" in page.text
    assert "Reading the tills" in page.text
    assert "Run requested by otto" in page.text


def test_a_covered_task_leads_to_the_run_that_did_it(office, viewer_client):
    sales = office.routine()
    office.set_clock("03-03 12:00")
    office.work(replace(SUCCESS, covers_until=at("03-03 12:00")))

    text = read(viewer_client, task_url(office.task(sales, "03-02 06:00"))).text

    assert "The run of the task for Mon 1 March, 06:00 covered it." in text


def test_a_chain_shows_which_step_it_is_at(office, viewer_client):
    Chain.objects.create(
        name="Close", steps=[{"name": name, "module": "job"} for name in ("Load", "Total", "Post")]
    )
    close = office.routine(module="chain", parameters={"chain": "Close"})
    office.set_clock("03-01 06:00")
    [first] = office.tick()
    office.finish(first)
    url = task_url(office.task(close, "03-01 06:00"))

    def states():
        marks = map(viewer_client.get(url).context["progress"].at, ("Load", "Total", "Post"))
        return [(mark.state, mark.is_current) for mark in marks]

    assert states() == [("succeeded", False), ("running", True), ("planned", False)]
    office.work()
    assert states() == [("succeeded", False)] * 3
    office.set_clock("03-01 07:00")
    invalidate(office.one(close, "03-01 06:00"), by=Actor("otto"))
    assert states() == [("planned", False)] * 3


def test_nothing_is_offered_for_a_task_of_an_archived_routine(failed, operator_client):
    task, _claim = failed
    archive(task.routine, by=Actor("otto"))

    assert read(operator_client, task_url(task)).buttons == {}


def test_the_last_run_of_an_archived_routine_can_be_stopped(office, operator_client):
    sales = office.routine()
    office.set_clock("03-01 12:00")
    office.tick()
    archive(sales, by=Actor("otto"))

    page = read(operator_client, task_url(office.task(sales, "03-01 06:00")))

    assert list(page.buttons) == ["Mark done", "Cancel"]


def test_its_queries_do_not_grow(office, failed, admin_client):
    task, _claim = failed
    few = queries_for(admin_client, task_url(task))
    for _ in range(4):
        retry(office.one(task.routine, "03-01 06:00"), by=Actor("otto"))
        office.work(FAILURE)

    assert queries_for(admin_client, task_url(task)) == few
