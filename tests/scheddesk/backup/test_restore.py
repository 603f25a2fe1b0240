"""Backups and restores of real installs."""

import json
import stat
import tomllib
import zipfile

import pytest

from scheddesk.backup.archive import MANIFEST
from scheddesk.backup.errors import BackupError
from scheddesk.backup.in_use import LOCK_FILE, UNFINISHED
from scheddesk.backup.restoring import restore
from scheddesk.runner import records
from scheddesk.runner.system import lock
from tests.site import WINDOWS

CARRY_ON = """
from checklist.actions.adhocs import run_now
from checklist.engine.lease import set_scheduler_paused
from checklist.models import Lease, Task
from checklist.store.verify import verify
from django.core.management import call_command
from routines.models import Routine
routine = Routine.objects.get()
print(routine.name, repr(routine.version.note), Lease.current().paused)
set_scheduler_paused(False, by=Actor("ada"))
run_now(routine, by=Actor("ada"))
call_command("runscheduler", once=True)
print(list(Task.objects.order_by("pk").values_list("state", "flag")), list(verify()))
"""

BROKEN_RESTORE = """
import os, pathlib
from scheddesk.backup import restoring
def broken(now):
    {failure}
restoring.hold_after_restore = broken
restoring.restore(pathlib.Path({file!r}))
"""


def files_of(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file() and path.name != LOCK_FILE}


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[MANIFEST])
    change(members, manifest)
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, data)


def test_a_restore_on_a_new_machine_has_everything_and_reruns_nothing(backed_up, empty_site):
    assert WINDOWS or stat.S_IMODE(backed_up.file.stat().st_mode) == 0o600
    done = backed_up.ledger.read_text().split()
    said = empty_site.run("restore", backed_up.file).stdout
    assert "wait for a person: 1." in said
    assert "not as in the backup: backup_folder." in said
    home = empty_site.home
    assert tomllib.loads((home / "scheddesk.toml").read_text()) == {"timezone": "Europe/Berlin"}
    for name in ("modules/notes.txt", "live/accounts/read me.txt", "keys/secret_key"):
        assert (home / name).read_bytes() == (backed_up.site.home / name).read_bytes()
    assert WINDOWS or stat.S_IMODE((home / "keys" / "secret_key").stat().st_mode) == 0o600

    assert "It is paused" in empty_site.run("status", check=False).stdout
    assert "It is paused" in empty_site.run("runscheduler", "--once").stderr
    assert empty_site.python(CARRY_ON).splitlines() == [
        r"Pay \N é 'two\nlines\tand a tab' True",
        "[('succeeded', None), ('waiting', 'restored'), ('succeeded', None)] []",
    ]
    now_done = backed_up.ledger.read_text().split()
    assert len(now_done) == len(done) + 1
    # The secret is readable, so the new run could attach its length as the restored one had.
    assert [file.read_text() for file in home.glob("runs/*/*/files/März.csv")] == ["7", "7"]


def test_a_restore_that_fails_changes_nothing_and_one_that_is_killed_stops_everything(backed_up, site):
    site.configure(timezone="Asia/Tokyo")
    key = (site.home / "keys" / "secret_key").read_text()

    def broken(failure):
        code = BROKEN_RESTORE.format(failure=failure, file=str(backed_up.file))
        return site.run("shell", "--command", code, check=False)

    assert "No space left" in broken("raise OSError(28, 'No space left on device')").stderr
    assert (site.home / "keys" / "secret_key").read_text() == key
    assert "Tokyo" in (site.home / "scheddesk.toml").read_text()
    assert not (site.home / "runs").exists()
    assert not (site.home / UNFINISHED).exists()
    assert site.python("from routines.models import Routine; print(Routine.objects.count())") == "0"

    assert broken("os._exit(9)").returncode == 9
    assert "was cut off" in site.run("runscheduler", "--once", check=False).stderr
    site.run("restore", backed_up.file)
    assert not (site.home / UNFINISHED).exists()
    assert key in [file.read_text() for file in site.home.glob("replaced/*/keys/secret_key")]


def test_a_nightly_backup_is_made_while_running_and_restored_once_stopped(backed_up):
    site = backed_up.site
    scheduler = site.runscheduler()
    scheduler.wait_for_output("Scheduler running")
    site.run("backup", "--nightly")
    [nightly] = (site.folder / "nightly").glob("nightly-*.zip")
    refusal = site.run("restore", nightly, check=False)
    assert (refusal.returncode, "Stop it first" in refusal.stderr) == (1, True)
    scheduler.stop()

    with zipfile.ZipFile(nightly) as archive:
        assert not [name for name in archive.namelist() if name.startswith("runs/")]
    (site.home / "runs").rename(site.folder / "lost")
    stale = (
        site.home / "runs" / "0" / "3-4000000000"
    )  # of a run after the backup, whose id will be used again
    stale.mkdir(parents=True)
    site.run("restore", nightly)
    assert len(list(site.home.glob("runs/*/*/files/März.csv"))) == 2
    assert not stale.exists()
    [replaced] = (site.home / "replaced").iterdir()
    assert (replaced / "runs" / "0" / stale.name).exists()
    assert (replaced / ("backup.zip" if site.database_url else "scheddesk.sqlite3")).exists()


def test_a_migration_is_backed_up_first_and_an_older_backup_is_migrated(site):
    site.run("migrate", "sessions", "zero")
    assert "Backed up to" in site.run("migrate").stdout
    older, _newer = sorted((site.home / "backups").glob("before-migration-*.zip"))
    with zipfile.ZipFile(older) as archive:
        assert "django_session" not in json.loads(archive.read(MANIFEST))["tables"]["columns"]
    site.run("restore", older)
    assert "Backed up" not in site.run("migrate").stdout


def flip_a_byte(source, target):
    data = bytearray(source.read_bytes())
    with zipfile.ZipFile(source) as archive:
        member = archive.getinfo("keys/secret_key")
    data[member.header_offset + 30 + len(member.filename) + 10] ^= 1
    target.write_bytes(data)


def changed(change):
    return lambda source, target: rewritten(source, target, change)


BAD_FILES = {
    "missing": (lambda source, target: None, "No such file"),
    "text": (lambda source, target: target.write_text("hello"), "not a SchedDesk backup"),
    "another zip": (lambda source, target: zipfile.ZipFile(target, "w").close(), "not a SchedDesk backup"),
    "cut short": (lambda source, target: target.write_bytes(source.read_bytes()[:-99]), "damaged"),
    "one bit": (flip_a_byte, "damaged"),
    "a file short": (changed(lambda members, _: members.pop("keys/secret_key")), "damaged"),
    "a stray path": (
        changed(lambda members, _: members.update({"keys/../../x": members.pop("modules/notes.txt")})),
        "does not belong",
    ),
    "newer format": (changed(lambda _, manifest: manifest.update(format=2)), "newer version"),
    "newer tables": (
        changed(lambda _, manifest: manifest["tables"]["migrations"].append(["checklist", "0999_later"])),
        "newer version",
    ),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(db, backed_up, home, tmp_path, monkeypatch, name):
    monkeypatch.setattr(
        "scheddesk.backup.postgresql.require_replaceable", lambda: None
    )  # other tests' threads
    make, cause = BAD_FILES[name]
    make(backed_up.file, tmp_path / "bad.zip")
    (home / "scheddesk.toml").write_text("# mine")
    before = files_of(home)
    with pytest.raises(BackupError, match=cause):
        restore(tmp_path / "bad.zip")
    assert files_of(home) == before


def test_a_restore_waits_for_a_command_that_outlived_its_scheduler(db, backed_up, home, monkeypatch):
    monkeypatch.setattr("scheddesk.backup.postgresql.require_replaceable", lambda: None)
    run = home / "runs" / "0" / "1-1800000000"
    run.mkdir(parents=True)
    with (run / records.LOCK).open("wb") as guard:
        assert lock(guard.fileno())
        with pytest.raises(BackupError, match="A command is still running"):
            restore(backed_up.file)
