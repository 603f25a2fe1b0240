import pytest

from scheddesk import DispatchModule, testing


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ((40,), (40, "")),
        (("Reading north",), (None, "Reading north")),
        ((40, "Reading north"), (40, "Reading north")),
        ((None, 12), (None, "12")),
    ],
)
def test_progress_is_a_percentage_or_a_message_or_both(arguments, shown):
    class Load(DispatchModule):
        def dispatch(self, task, done):
            task.progress(*arguments)
            done.success(None)

    trial = testing.run(Load)
    assert (trial.succeeded, trial.message, trial.progress) == (True, "", [shown])
