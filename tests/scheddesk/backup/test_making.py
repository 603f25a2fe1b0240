"""What goes into a backup, where it may go, and the nightly one's rotation."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection

from checklist.actor import Actor
from checklist.models import Event
from scheddesk.backup import archive, automatic, making, nightly, sqlite
from scheddesk.backup.errors import BackupError
from scheddesk.notify.actions import change_policy
from scheddesk.notify.models import Notice
from tests.office import at


@pytest.fixture
def installed(transactional_db, home):
    """This process's data folder, with a database where the product has it."""
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(sqlite.database_file())) as copy:
            connection.connection.backup(copy)
    return home


def put(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_it_takes_an_outside_hot_folder_but_no_link_or_scratch_of_a_run(installed, settings, tmp_path):
    settings.HOT_FOLDER = put(tmp_path / "share" / "a.job.xml").parent
    run = installed / "runs" / "0" / "1-1800000000"
    for name in ("files/scratch/report.csv", "scratch/values"):
        put(run / name)
    (run / "files" / "link").symlink_to(put(tmp_path / "private"))
    assert making.make_backup(tmp_path / "b.zip") == []
    with zipfile.ZipFile(tmp_path / "b.zip") as file:
        names = {name for name in file.namelist() if name.startswith(("live/", "runs/"))}
    assert names == {"live/a.job.xml", "runs/0/1-1800000000/files/scratch/report.csv"}
    shutil.rmtree(settings.HOT_FOLDER)
    with pytest.raises(FileNotFoundError) as missing:
        list(settings.HOT_FOLDER.iterdir())
    assert making.make_backup(tmp_path / "b.zip") == [f"{settings.HOT_FOLDER}: {missing.value.strerror}"]


def test_a_bad_target_or_a_full_disk_leaves_what_was_there(installed, tmp_path, monkeypatch):
    good = tmp_path / "good.zip"
    making.make_backup(good)
    before = good.read_bytes()
    monkeypatch.setattr(archive, "SPARE_BYTES", 10**18)
    for target, cause in [
        (tmp_path, "is a folder"),
        (tmp_path / "none" / "b.zip", "There is no folder"),
        (put(tmp_path / "thesis.docx"), "is not replaced"),
        (put(installed / "live" / "x").with_name("b.zip"), "among the files"),
        (good, "This needs about"),
    ]:
        with pytest.raises(BackupError, match=cause):
            making.make_backup(target)
    assert good.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["good.zip", "thesis.docx"]


def test_a_damaged_sqlite_database_is_not_backed_up(home, tmp_path):
    with closing(sqlite3.connect(sqlite.database_file())) as database:
        database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (zeroblob(20000))")
    with sqlite.database_file().open("rb+") as file:
        file.seek(2 * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(BackupError, match=r"damaged|malformed"):
        sqlite.snapshot(tmp_path / "copy")


def test_nightly_backups_rotate_and_share_one_copy_of_each_run(installed, settings):
    settings.KEEP_NIGHTLY_BACKUPS = 2
    kept, pruned = (put(installed / "runs" / "0" / f"{n}-1800000000" / "output.0") for n in (1, 2))
    folder = installed / "backups"
    own = put(folder / "nightly-by-hand.zip")

    def night(day):
        for path in [*folder.glob("*.zip"), *folder.glob("runs/*/*")]:  # a day passes
            os.utime(path, (0, path.stat().st_mtime - 86400))
        automatic.back_up_nightly(at(f"03-0{day} 02:05"))
        return sorted(path.parent.name[0] for path in folder.glob("runs/*/*/output.0"))

    assert night(1) == ["1", "2"]
    shutil.rmtree(pruned.parent)
    assert night(2) == ["1", "2"]
    assert night(3) == ["1"]
    assert sorted(path.name for path in folder.glob("*.zip")) == [
        "nightly-2027-03-02.zip",
        "nightly-2027-03-03.zip",
        own.name,
    ]
    assert kept.samefile(folder / kept.relative_to(installed))


def test_the_scheduler_backs_up_once_a_night_and_tells_of_a_failure_once(office, monkeypatch):
    change_policy({"system_to": ["it@example.com"]}, by=Actor("ada"))
    outcomes = ["The disk is full.", "The disk is full.", ""]

    def run_backup():
        if not (problem := outcomes.pop(0)):
            put(nightly.nightly_file(office.now))
        return problem

    monkeypatch.setattr(nightly, "_run_backup", run_backup)
    office.set_clock("03-01 01:50")
    left = []
    for _ in range(5):
        nightly.back_up_if_due(office.now)
        left.append(len(outcomes))
        office.clock.shift(timedelta(minutes=15))
    assert left == [3, 2, 1, 0, 0]
    assert Event.objects.filter(message="The nightly backup failed. The disk is full.").count() == 1
    assert (Notice.objects.get().topic, Notice.objects.get().count) == ("backup_failed", 1)


def test_the_nightly_process_says_why_it_failed(monkeypatch):
    monkeypatch.delenv("SCHEDDESK_DATABASE_URL", raising=False)
    assert (cause := nightly._run_backup()).endswith("is not set up, so there is nothing to back up.")
    assert cause.stored["code"] == "The data folder %(folder)s is not set up, so there is nothing to back up."
