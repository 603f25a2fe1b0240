"""File triggers in a real scheduler, with real writers and real kills. Each file makes one task, with all of it."""

import subprocess
import sys

import pytest

from checklist.actions.routines import create_routine
from checklist.actor import Actor
from checklist.models import Task
from checklist.models.inputs import brought_root
from checklist.output import RunOutput
from scheddesk.modules.arrivals.models import Sighting
from scheddesk.modules.places.models import Place
from tests.site import KILLED, wait_for

WRITER = """
import os, time
def add(number, name):
    with open(name, "a") as file:
        print(number, file=file)
for number in range(1, 201):
    add(number, f"{number}.csv")
for number in range(1, 31):
    add(number, "slow.csv"), add(number, "renamed.tmp"), time.sleep(0.1)
os.rename("renamed.tmp", "renamed.csv")
"""
KILL_AT = """
from scheddesk.modules.arrivals import looking, models
from scheddesk.modules.places.storage import Storage
def killing(before, real):
    def call(*args, **options):
        if not before:
            real(*args, **options)
        os.kill(os.getpid(), 9)
    return call
{0} = killing({1}, {0})
"""


@pytest.fixture
def inbox(rig):
    (folder := rig.site.folder / "inbox").mkdir()
    Place.objects.create(name="Inbox", path=str(folder), writable=True)
    return folder


def watch(**settings):
    trigger = {"kind": "file", "place": "Inbox", "pattern": "*.csv", **settings}
    fields = {"module": "zip", "parameters": {"name": "a.zip"}, "max_parallel": 4, "triggers": [trigger]}
    create_routine({"name": "Invoices", "schedule": "manual", **fields}, by=Actor("test"))


def brought():
    found = []
    for task in Task.objects.all():
        [file] = RunOutput(brought_root() / task.brought["folder"]).files_folder.iterdir()
        found.append((file.name, file.read_text()))
    return sorted(found)


def test_a_kill_between_any_two_writes(rig, inbox):
    watch(settle=0, then="move")
    (inbox / "a.csv").write_text("whole")
    for target, before in [
        ("os.fsync", True),  # while it is copied
        ("models.ArrivedFile.save", False),  # before the task is committed
        ("Storage.move", True),
        ("Storage.move", False),
    ]:
        assert rig.launch("--once", prelude=KILL_AT.format(target, before)).wait(60) == KILLED
    rig.once()

    assert (brought(), rig.states("Invoices")) == ([("a.csv", "whole")], ["succeeded"])
    assert [path.relative_to(inbox).as_posix() for path in inbox.rglob("*.csv")] == ["done/a.csv"]


def test_hundreds_at_once_and_slow_writers_while_a_standby_takes_over(rig, inbox):
    active = rig.scheduler()
    rig.scheduler(prelude="from scheddesk.scheduler import heartbeat; heartbeat.TAKE_OVER_SECONDS = 3")
    watch(settle=2, then="delete")
    wait_for(Sighting.objects.exists)
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=inbox):
        wait_for(lambda: Task.objects.count() >= 20)
        active.kill()
    wait_for(lambda: not any(inbox.iterdir()), 120)

    lines = "".join(f"{number}\n" for number in range(1, 31))
    expected = [(f"{number}.csv", f"{number}\n") for number in range(1, 201)]
    assert brought() == sorted([*expected, ("slow.csv", lines), ("renamed.csv", lines)])


def test_a_wait_for_a_file_survives_a_kill(rig, inbox):
    parameters = {"place": "Inbox", "pattern": "*.csv", "wait": 600, "settle": 1}
    rig.routine("late", module="get-files", parameters=parameters)
    scheduler = rig.scheduler()
    wait_for(rig.tasks("late").filter(parked_at__isnull=False).exists)
    scheduler.kill()
    (inbox / "a.csv").write_text("whole")

    rig.scheduler()

    rig.wait_for_states("late", "succeeded")
