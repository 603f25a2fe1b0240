from checklist.models import Run
from routines.models import Chain
from tests.faults.kills import kill_through_a_backlog
from tests.faults.rig import command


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
