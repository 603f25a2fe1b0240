"""A site whose jobs write what they do to a file, and whose database this process reads and changes directly."""

import shutil
import sys
from collections import namedtuple
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection, connections
from django.db.utils import ConnectionHandler
from django.utils import timezone

from checklist.actions.routines import create_routine
from checklist.actions.window import move_window
from checklist.actor import Actor
from checklist.models import Event, EventKind, Lease, Task
from checklist.store.verify import verify
from routines.models import Command
from scheddesk.conf import config
from tests.site import DATABASE_URL, ROOT, WINDOWS, Process, wait_for

only_on_postgresql = pytest.mark.skipif(not DATABASE_URL, reason="for the suite's run on PostgreSQL")
only_on_sqlite = pytest.mark.skipif(bool(DATABASE_URL), reason="for the suite's run on SQLite")

Mark = namedtuple("Mark", "what routine scheduled_for key pid")

SCRIPT = """
mark() {{ echo "$1 $SCHEDDESK_ROUTINE $SCHEDDESK_SCHEDULED_FOR $SCHEDDESK_KEY $$" >> ../../marks; }}
mark began; {work}; mark ended; echo finished
"""
COMMANDS = {
    "brief": "sleep 0.02",
    "held": "until [ -e ../../go ]; do sleep 0.05; done",
    "endless": "sleep 600",
}
if WINDOWS:
    SCRIPT = f"""#!"{sys.executable}"
import os, time
from scheddesk.runner.system import lock
def mark(what):
    said = [os.environ["SCHEDDESK_" + name] for name in ("ROUTINE", "SCHEDULED_FOR", "KEY")]
    with open("../../marks", "a") as marks:
        lock(marks.fileno(), wait=True)
        print(what, *said, os.getpid(), file=marks)
mark("began")
{{work}}
mark("ended")
print("finished")
"""
    COMMANDS = {
        "brief": "time.sleep(0.02)",
        "held": "while not os.path.exists('../../go'): time.sleep(0.05)",
        "endless": "time.sleep(600)",
    }
# A prelude changes the product's constants or its clock, for one process.
LAUNCHER = """
import os, signal, sys, django
sys.path.insert(0, {root!r})
os.environ["DJANGO_SETTINGS_MODULE"] = "scheddesk.settings"
django.setup()
{prelude}
from scheddesk.__main__ import main
main()
"""


def grace_of(seconds):
    """A prelude that shortens the wait for a thread that was asked to stop."""
    return f"from scheddesk.scheduler import workers; workers.GRACE_SECONDS = {seconds}"


def command(name):
    return {"module": "command", "parameters": {"command": name}}


class Rig:
    def __init__(self, site):
        self.site = site
        (site.home / "modules").mkdir(exist_ok=True)
        shutil.copy(Path(__file__).with_name("plugin.py"), site.home / "modules")
        (site.folder / "marks").touch()
        move_window(timezone.now() - timedelta(days=3650), by=Actor("test"))
        for name, work in COMMANDS.items():
            Command.objects.create(name=name, script=SCRIPT.format(work=work))

    def routine(self, name, *, due=1, **fields):
        """An hourly routine with `due` tasks due, and no more for most of an hour. Its module is its name."""
        first_run = timezone.now() - timedelta(hours=due - 1, minutes=1)
        usual = {"schedule": "every 1 hour", "first_run": first_run, "module": name, "retry_delay": 0}
        return create_routine({"name": name, **usual, **fields}, by=Actor("test"), confirm=True).routine

    def launch(self, *args, prelude="", env=None):
        site = self.site
        argv = [sys.executable, "-c", LAUNCHER.format(root=str(ROOT), prelude=prelude), "runscheduler"]
        log = site.folder / f"{len(site.processes)}-runscheduler.log"
        site.processes.append(
            Process([*argv, *map(str, args)], log, env=site.env | (env or {}), cwd=site.folder)
        )
        return site.processes[-1]

    def scheduler(self, *args, **options):
        """Start one, and wait until it is active or standing by."""
        process = self.launch(*args, **options)
        process.wait_for_output("Scheduler running|Standing by")
        return process

    def once(self, *args, **options):
        process = self.launch("--once", *args, **options)
        assert process.wait(600) == 0, process.output
        return process.output

    def go(self):
        """Let the held jobs end."""
        (self.site.folder / "go").touch()

    def marks(self, what=None, routine=None):
        lines = (self.site.folder / "marks").read_text().split("\n")[:-1]
        marks = (Mark(*line.split()) for line in lines)
        return [mark for mark in marks if what in (None, mark.what) and routine in (None, mark.routine)]

    def wait_for_marks(self, what, count, routine=None):
        wait_for(lambda: len(self.marks(what, routine)) >= count, what=lambda: f"{count} in {self.marks()}")
        return self.marks(what, routine)

    def tasks(self, routine):
        return Task.objects.filter(routine__name=routine).order_by("scheduled_for", "number")

    def states(self, routine):
        return list(self.tasks(routine).values_list("state", flat=True))

    def wait_for_states(self, routine, *states):
        wait_for(
            lambda: self.states(routine) == list(states),
            what=lambda: f"{states} in {list(self.tasks(routine).values_list('state', 'message'))}",
        )

    def ran_once_each(self, routine, count):
        """Both the stored tasks and the jobs' own file say so."""
        self.wait_for_states(routine, *["succeeded"] * count)
        times = [task.scheduled_for.isoformat() for task in self.tasks(routine)]
        for what in ("began", "ended"):
            marks = self.marks(what, routine)
            assert sorted(mark.scheduled_for for mark in marks) == times, marks

    def holder(self):
        """The process id of the scheduler that has the lease."""
        return Lease.objects.values_list("holder__pid", flat=True).first()

    def news(self):
        return "\n".join(Event.objects.filter(kind=EventKind.SCHEDULER).values_list("message", flat=True))


@contextmanager
def rigged(site):
    """Point this thread's models at the site. The stored tasks are verified afterwards."""
    if site.database_url:
        database = config.postgresql(site.database_url)
    else:
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": site.home / "scheddesk.sqlite3"}
        database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 30}
    before = connections["default"], settings.HOME
    connections["default"], settings.HOME = ConnectionHandler({"default": database})["default"], site.home
    try:
        yield Rig(site)
        problems = list(verify())
        assert not problems, problems
    finally:
        connection.close()
        connections["default"], settings.HOME = before


@pytest.fixture
def rig(site, django_db_blocker):
    with django_db_blocker.unblock(), rigged(site) as made:
        yield made
