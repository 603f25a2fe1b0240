"""The ordinary life of `runscheduler`, in real processes."""

import signal
import statistics
from datetime import timedelta

from django.utils import timezone

from checklist.actions.adhocs import run_now
from checklist.actions.close import cancel
from checklist.actor import Actor
from checklist.models import Event, EventKind, Run, Task
from checklist.models.lease import BEAT_SECONDS
from checklist.writing import log
from tests.faults.rig import command, grace_of
from tests.jobs import is_alive
from tests.office import span
from tests.site import wait_for
from tests.windows.wine import SLOWER

PROMPT_CHORES = """
from dataclasses import replace
from scheddesk.scheduler.housekeeping import JOBS
JOBS[:] = [replace(job, first_after=0) for job in JOBS]
"""


def ancient_event():
    event = log(EventKind.SCHEDULER, "Started long ago.", now=timezone.now() - timedelta(days=5000))
    return Event.objects.filter(pk=event.pk)


def test_once_runs_what_was_due_at_its_launch_and_keeps_house(rig):
    rig.routine("load", due=3, **command("brief"))
    rig.routine("later", due=2)
    rig.routine("silent")
    rig.routine("overdue", timeout=SLOWER, **command("endless"))
    rig.routine("brief", schedule="every second", first_run=timezone.now() - timedelta(seconds=3))
    ancient = ancient_event()

    assert "ERROR" not in rig.once()

    rig.ran_once_each("load", 3)
    rig.ran_once_each("later", 2)
    assert len(rig.states("brief")) >= 4
    rig.ran_once_each("brief", len(rig.states("brief")))
    assert rig.states("silent") == ["running"], "It stays open until its deadline."
    assert (
        rig.tasks("overdue").get().message == f"Stopped at its time limit of 0:00:0{SLOWER}, outcome unknown"
    )
    assert not is_alive(rig.marks("began", "overdue")[0].pid)
    assert (ancient.exists(), rig.holder()) == (False, None)


def test_from_cron_commands_are_left_running_and_collected_next_time(rig):
    rig.routine("load", **command("held"))
    unwanted = rig.routine("unwanted", **command("endless"))
    rig.once("--no-wait", "--workers", 1)
    assert Run.objects.count() == 1, "A command that is left running still takes up a worker."
    rig.once("--no-wait", "--workers", 2)
    rig.wait_for_marks("began", 2)
    assert rig.states("load") == rig.states("unwanted") == ["running"]

    rig.go()
    cancel(span(unwanted, end=timezone.now()), by=Actor("otto"))
    wait_for(lambda: all((run.folder / "runner.ended").exists() for run in Run.objects.all()))
    assert not is_alive(rig.marks("began", "unwanted")[0].pid), "A cancel needs no scheduler."
    rig.once("--no-wait")

    rig.ran_once_each("load", 1)
    assert (rig.states("unwanted"), len(rig.marks(routine="unwanted"))) == (["cancelled"], 1)
    assert not Run.objects.filter(busy=True).exists()


def test_a_running_scheduler_acts_at_once_prunes_and_is_left_alone_by_cron(rig):
    quick, unwanted = rig.routine("quick"), rig.routine("unwanted", due=2, **command("endless"))
    ancient = ancient_event()
    scheduler = rig.scheduler(prelude=PROMPT_CHORES)
    from_cron = rig.launch("--once")

    [first] = rig.wait_for_marks("began", 1, "unwanted")
    cancel(span(unwanted, end=rig.tasks("unwanted")[0].scheduled_for), by=Actor("otto"))
    rig.wait_for_marks("began", 2, "unwanted")
    assert not is_alive(first.pid)

    delays = []
    for count in range(2, 7):
        asked = timezone.now()
        run_now(quick, by=Actor("otto"))
        rig.wait_for_states("quick", *["succeeded"] * count)
        delays.append((Run.objects.filter(module="quick").last().started_at - asked).total_seconds())
    assert statistics.median(delays) < BEAT_SECONDS / 2, "It was found only by the next beat."

    wait_for(lambda: not ancient.exists())
    assert (from_cron.wait(30), rig.holder()) == (0, scheduler.pid)
    assert "Another scheduler is active" in from_cron.output
    status = rig.site.run("status").stdout
    assert f"Scheduler: running, process {scheduler.pid}" in status
    assert "Running: 1" in status


def test_one_signal_lets_running_tasks_finish_and_starts_no_more(rig):
    rig.routine("held", due=2)
    rig.routine("load", due=2, **command("held"))
    scheduler = rig.scheduler()
    rig.wait_for_marks("began", 2)

    scheduler.send_signal(signal.SIGINT)
    scheduler.wait_for_output("Letting running tasks finish")
    rig.go()

    assert scheduler.wait(30) == 0
    assert rig.states("held") == rig.states("load") == ["succeeded", "waiting"]
    status = rig.site.run("status", check=False)
    assert (status.returncode, "not running since" in status.stdout) == (1, True)
    assert "Waiting: 2." in status.stdout


def test_a_second_signal_stops_running_tasks(rig):
    rig.routine("held")
    rig.routine("obedient")
    rig.routine("load", **command("endless"))
    scheduler = rig.scheduler(prelude=grace_of(3))
    rig.wait_for_marks("began", 3)

    scheduler.send_signal(signal.SIGTERM)
    scheduler.wait_for_output("Letting running tasks finish")

    assert scheduler.stop() == 0
    assert [(task.state, "outcome unknown" in task.message) for task in Task.objects.all()] == [
        ("failed", True)
    ] * 3
    assert not is_alive(rig.marks("began", "load")[0].pid)


def test_verify_names_the_damage_and_fails(rig):
    rig.routine("quick", due=3)
    rig.once()
    first, second, _ = rig.tasks("quick")
    Task.objects.filter(pk=first.pk).update(state="waiting", completed_at=None)
    lost = second.pk
    second.delete()

    result = rig.site.run("verify", check=False)

    assert result.returncode == 1
    assert "is open, although its last run succeeded" in result.stdout
    assert "3 tasks were due, but 2 are stored" in result.stdout
    second.pk = lost
    first.save()
    second.save()
