"""From an empty install to a scheduler that catches up, in real processes and through the API alone."""

import sys
from datetime import UTC, datetime, timedelta
from itertools import pairwise

DAY = timedelta(days=1)
APPEND = "import sys; print(*sys.argv[2:], file=open(sys.argv[1], 'a')); print('loaded')"


def test_every_due_task_runs_once_and_in_order_across_a_stop(site):
    site.serve("--no-scheduler")
    scheduler = site.runscheduler()

    def call(method, path, **body):
        return site.api.request(method, path, json=body or None).raise_for_status().json()

    def tasks(routine, query=""):
        return call("GET", f"tasks/?routine={routine['id']}&{query}")["results"]

    def routine(name, **fields):
        argv = [sys.executable, "-c", APPEND, str(site.folder / name), "{period_start}", "{period_end}"]
        call("POST", "commands/", name=name, argv=argv)
        return call("POST", "routines/", name=name, module="command", parameters={"command": name}, **fields)

    def periods_run(name):
        lines = (site.folder / name).read_text().splitlines()
        return [tuple(map(datetime.fromisoformat, line.split())) for line in lines]

    now = datetime.now(UTC).replace(microsecond=0)
    call("PUT", "window/", start=(now - 7 * DAY).isoformat())
    first = (now - 5 * DAY + timedelta(hours=1)).replace(second=0)
    daily = routine("daily", schedule=f"daily at {first:%H:%M}", first_run=first.isoformat())
    site.wait_for(lambda: len(tasks(daily, "state=succeeded")) == 5)
    five_days = [(first + (day - 1) * DAY, first + day * DAY) for day in range(5)]
    assert periods_run("daily") == five_days
    run = call("GET", f"runs/?routine={daily['id']}")["results"][0]
    assert site.api.get(f"runs/{run['id']}/output/").text.strip() == "loaded"

    # Nobody can wait a day for the next, so a quick routine is what falls due in the outage.
    quick = routine("quick", schedule="every second", max_runs=4)
    site.wait_for(lambda: tasks(quick, "state=succeeded"))
    assert scheduler.stop() == 0
    site.wait_for(lambda: len(tasks(quick)) == 4)
    assert tasks(quick)[-1]["waiting_for"] == "No scheduler is running."

    site.runscheduler()
    site.wait_for(lambda: len(tasks(quick, "state=succeeded")) == 4)
    start = datetime.fromisoformat(tasks(quick)[0]["period_start"])
    edges = [start + timedelta(seconds=second) for second in range(5)]
    assert periods_run("quick") == list(pairwise(edges))
    assert periods_run("daily") == five_days
    site.run("verify")
