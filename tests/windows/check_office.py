"""The main job, in a real `serve` and through the API: a file is loaded, reported on, signed off and mailed."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from checklist.models import Run
from checklist.output import RunOutput
from tests.receivers import smtp  # noqa: F401

# Waits for the file `go`, and writes a line each time that it begins.
HELD = ">>began echo began\n:wait\nif exist go exit /b 0\nping -n 2 127.0.0.1 >nul\ngoto wait"
CRASH = """
import os
from scheddesk import DispatchModule
class Crash(DispatchModule):
    name, isolated = "crash", True
    def dispatch(self, task, done):
        print("März €", flush=True)
        os._exit(-1073741819)
"""


def create(site, path, /, **fields):
    answer = site.api.post(path, json=fields)
    assert answer.is_success, answer.text
    return answer.json()


def states(site, routine):
    return [task["state"] for task in site.api.get(f"tasks/?routine={routine['id']}").json()["results"]]


def start_held_command(site):
    create(site, "commands/", name="held", script=HELD)
    parameters = {"command": "held"}
    routine = create(
        site, "routines/", name="Held", schedule="manual", module="command", parameters=parameters
    )
    create(site, f"routines/{routine['id']}/run/")
    site.wait_for((site.home / "work" / "began").exists)
    return routine


def test_a_file_is_loaded_reported_signed_off_and_mailed(empty_site, smtp):  # noqa: F811
    site = empty_site
    (inbox := site.folder / "Eingang März").mkdir()
    with closing(sqlite3.connect(books := site.folder / "Bücher.db")) as database:
        database.execute("CREATE TABLE sales (shop text, amount integer)")
    site.configure(**smtp.settings)
    site.serve()
    create(site, "places/", name="Inbox", path=str(inbox), writable=True)
    create(site, "connections/", name="books", url=f"sqlite:///{books}")
    create(site, "loads/", name="sales", connection="books", table="sales")
    create(site, "queries/", name="sales", connection="books", statement="SELECT * FROM sales", format="csv")
    create(site, "people/", username="carl", role="member", password="ledger-closes-friday")
    steps = [
        {"module": "load-table", "parameters": {"load": "sales"}},
        {"module": "sql", "parameters": {"query": "sales", "file_name": "Umsätze"}},
        {"module": "approval", "parameters": {"approvers": "carl"}},
        {"module": "mail", "parameters": {"to": "ann@example.com", "subject": "{rows} rows", "files": "Um*"}},
    ]
    trigger = {"kind": "file", "place": "Inbox", "pattern": "*.csv", "settle": 1, "then": "move"}
    fields = {"schedule": "manual", "module": "chain", "parameters": {"steps": steps}, "triggers": [trigger]}
    routine = create(site, "routines/", name="Sales", **fields)

    (inbox / "Läden.csv").write_bytes("shop;amount\r\nKöln;12\r\nZürich;7\r\n".encode("cp1252"))
    [assignment] = site.wait_for(lambda: site.api.get("assignments/").json()["results"])
    token = site.run("createtoken", "carl", "--person", "carl").stdout.strip()
    carl = site.client("/api/v1/", headers={"Authorization": f"Bearer {token}"})
    carl.post(f"assignments/{assignment['id']}/approve/").raise_for_status()

    site.wait_for(lambda: states(site, routine) == ["succeeded"])
    [mail] = [mail for mail in smtp.mails if mail.envelope_to == ["ann@example.com"]]
    assert mail["Subject"] == "2 rows"
    assert mail.files["Umsätze.csv"].decode("utf-8-sig").split() == ["shop,amount", "Köln,12", "Zürich,7"]
    assert [path.name for path in inbox.rglob("*.csv")] == ["Läden.csv"] and (inbox / "done").is_dir()


def test_an_isolated_plugin_that_crashes_has_an_unknown_outcome(rig):
    (rig.site.home / "modules" / "crash.py").write_text(CRASH, "utf-8")
    rig.routine("crash")
    rig.once()
    [run] = Run.objects.all()
    assert (run.state, RunOutput(run.folder).last_line()) == ("unknown", "März €")


def test_a_killed_serve_loses_and_repeats_nothing(site):
    serving = site.serve()
    held = start_held_command(site)
    serving.scheduler().kill()
    serving.kill()
    site.serve("--no-scheduler")
    create(site, "commands/", name="note", script=">>noted echo %SCHEDDESK_SCHEDULED_FOR%")
    now = datetime.now(UTC).replace(microsecond=0)
    site.api.put("window/", json={"start": (now - timedelta(days=1)).isoformat()}).raise_for_status()
    times = [(now - timedelta(hours=hours, minutes=1)).isoformat() for hours in (2, 1, 0)]
    fields = {"schedule": "every 1 hour", "first_run": times[0], "parameters": {"command": "note"}}
    missed = create(site, "routines/", name="Missed", module="command", **fields)

    site.runscheduler()
    site.wait_for(lambda: states(site, missed) == ["succeeded"] * 3)
    assert states(site, held) == ["running"]
    (site.home / "work" / "go").touch()
    site.wait_for(lambda: states(site, held) == ["succeeded"])
    assert (site.home / "work" / "noted").read_text().split() == times
    assert (site.home / "work" / "began").read_text() == "began\n"
    site.run("verify")


@pytest.mark.parametrize("nightly", [False, True])
def test_a_backup_is_made_beside_a_command_and_restored_only_when_all_has_stopped(site, nightly):
    serving = site.serve()
    held = start_held_command(site)
    site.run("backup", "--nightly" if nightly else "office.zip")
    [backup] = site.home.glob("backups/nightly-*.zip") if nightly else [site.folder / "office.zip"]
    assert zipfile.is_zipfile(backup)
    assert "Stop it first" in site.run("restore", backup, check=False).stderr

    (site.home / "work" / "go").touch()
    site.wait_for(lambda: states(site, held) == ["succeeded"])
    assert serving.stop() == 0
    site.run("restore", backup)
    site.run("verify")
