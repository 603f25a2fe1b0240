from checklist.models import Run
from tests.faults.rig import grace_of
from tests.site import wait_for


def test_plugins_that_exit_raise_or_hang_after_reporting_stop_only_themselves(rig):
    for name in ("exits", "raises", "hangs-afterwards"):
        rig.routine(name)
    rig.routine("quick", due=5)
    scheduler = rig.scheduler("--workers", 1, prelude=grace_of(0.5))

    rig.ran_once_each("quick", 5)
    rig.ran_once_each("hangs-afterwards", 1)
    for name in ("exits", "raises"):
        rig.wait_for_states(name, "failed")
        assert len(rig.marks("began", name)) == 3
    assert rig.tasks("exits").get().message == "SystemExit: 3"
    assert scheduler.stop() == 0


def test_a_hung_thread_is_replaced_at_its_deadline_and_not_retried_while_it_lives(rig):
    rig.routine("hangs-once", timeout=1, safe_to_repeat=True)
    rig.scheduler("--workers", 1, prelude=grace_of(0.5))
    rig.wait_for_marks("began", 1)

    rig.routine("quick")
    rig.ran_once_each("quick", 1)
    run = Run.objects.get(module="hangs-once")
    assert (run.state, run.message) == ("unknown", "No report by its deadline, outcome unknown.")
    # The scheduler has given the thread up, come to the retry, and put it off.
    wait_for(rig.tasks("hangs-once").filter(state="retrying", run_at__gt=run.finished_at).exists)

    rig.go()
    rig.wait_for_states("hangs-once", "succeeded")
    assert [mark.what for mark in rig.marks(routine="hangs-once")] == ["began", "left", "began", "ended"]
