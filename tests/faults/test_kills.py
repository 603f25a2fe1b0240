from checklist.actions.pause import pause
from checklist.actor import Actor
from checklist.models import Run
from routines.models import Chain
from tests.faults.kills import kill_through_a_backlog
from tests.faults.rig import command
from tests.site import KILLED


def test_kills_lose_nothing_and_repeat_only_what_is_safe_to(rig):
    commands, modules, repeatable = kill_through_a_backlog(rig, kills=6, seed=1).values()

    assert (commands.finished, commands.lost, commands.repeated, commands.unknown) == (
        commands.tasks,
        0,
        0,
        0,
    )
    assert (modules.lost, modules.repeated) == (0, 0)
    assert (repeatable.finished, repeatable.lost, repeatable.unknown) == (repeatable.tasks, 0, 0)
    assert repeatable.with_another_key == 0
    assert modules.unknown and repeatable.repeated, "No kill cut a run off."


KILL_BEFORE = """
from scheddesk.scheduler import workers
{method} = lambda *args, **options: os.kill(os.getpid(), 9)
"""


def killed_before(rig, method):
    assert rig.launch(prelude=KILL_BEFORE.format(method=method)).wait(60) == KILLED


def test_a_module_that_had_not_begun_or_had_ended_is_in_no_doubt(rig):
    rig.routine("quick", due=2)
    paused = rig.routine("paused", module="quick")
    killed_before(rig, "workers.Workers.start")
    assert (rig.states("paused"), rig.marks()) == (["running"], [])
    pause(paused, by=Actor("otto"))

    killed_before(rig, "workers.Workers._send")
    assert (rig.states("quick"), len(rig.marks("ended"))) == (["running", "waiting"], 1)
    rig.once()

    rig.ran_once_each("quick", 2)
    assert list(Run.objects.values_list("attempt", "state")) == [(1, "succeeded")] * 2
    assert (rig.states("paused"), rig.marks(routine="paused")) == (["waiting"], [])
    assert not list((rig.site.home / "journal").iterdir())


def test_a_journal_from_before_the_machine_restarted_is_not_believed(rig):
    rig.routine("quick")
    killed_before(rig, "workers.Workers.start")

    rig.once(prelude="from scheddesk.scheduler import journal; journal.this_boot = lambda: 'another'")

    assert ("outcome unknown" in rig.tasks("quick").get().message, rig.marks()) == (True, [])


def test_a_chain_of_commands_carries_on_from_the_step_that_was_running(rig):
    steps = {"extract": "brief", "post": "held", "report": "brief"}
    Chain.objects.create(name="close", steps=[{"name": name, **command(it)} for name, it in steps.items()])
    rig.routine("close", module="chain", parameters={"chain": "close"})
    scheduler = rig.scheduler()
    rig.wait_for_marks("began", 2)

    scheduler.kill()
    rig.go()
    rig.wait_for_marks("ended", 2)
    rig.once()

    assert rig.states("close") == ["succeeded"]
    assert list(Run.objects.values_list("step", "state")) == [([name], "succeeded") for name in steps]
    assert len({mark.key for mark in rig.marks("began")}) == len(rig.marks("began")) == 3
