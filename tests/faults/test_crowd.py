from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.utils import timezone

from checklist.models import Run, Task

CLIENTS = 20
DUE = 20_000  # of each routine, so that the catch-up outlasts the clients


def test_twenty_clients_edit_move_and_invalidate_during_a_catch_up(rig):
    routines = [rig.routine(f"sales-{number}", module="quick", due=DUE) for number in range(CLIENTS)]
    serving = rig.site.serve()
    api = rig.site.api
    rig.wait_for_marks("ended", 3 * CLIENTS)

    def work(routine):
        address = f"routines/{routine.pk}/"
        first = int(routine.version.first_run.timestamp())
        last, tomorrow = first + (DUE - 1) * 3600, timezone.now() + timedelta(days=1)
        return [
            api.patch(address, json={"max_attempts": 5}),
            api.post(f"{address}tasks/{last}/reschedule/", json={"run_at": tomorrow.isoformat()}),
            api.post(f"{address}tasks/{first}/invalidate/", json={}),
            api.get("tasks/", params={"routine": routine.pk, "limit": 5}),
        ]

    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = [answer for some in clients.map(work, routines) for answer in some]

    assert [answer.text for answer in answers if answer.status_code != 200] == []
    rig.site.wait_for(lambda: Task.objects.filter(invalidations=1, state="succeeded").count() == CLIENTS)
    assert serving.stop() == 0
    assert Task.objects.filter(state="waiting").total() > CLIENTS, "The catch-up ended too soon."
    keys = [mark.key for mark in rig.marks("ended")]
    assert len(keys) == len(set(keys)) == Run.objects.count()
    assert "locked" not in serving.output
