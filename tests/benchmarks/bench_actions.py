"""Big actions and upkeep beside a running scheduler, in a copy of a large office (see big_office.py).

A routine that is due every second shows how late each of them makes other tasks.
"""

import argparse
import shutil
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from tests.site import Site

PULSE = """import time
from pathlib import Path
from django.conf import settings
from scheddesk import DispatchModule


class Pulse(DispatchModule):
    name = "pulse"

    def dispatch(self, task, done):
        with Path(settings.HOME, "lateness.txt").open("a") as file:
            print(time.time() - task.scheduled_for.timestamp(), file=file)
        done.success()
"""
PRUNE = """
from django.conf import settings
from django.utils import timezone
from checklist.actions.prune import prune
settings.KEEP_CHECKLIST_COUNT = ChecklistEntry.objects.count() - 100_000
settings.KEEP_EVENTS_COUNT = Event.objects.count() - 200_000
prune(timezone.now())
"""


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def measure(site):
    (site.home / "modules" / "pulse.py").write_text(PULSE)
    server = site.serve()
    lateness = site.home / "lateness.txt"

    def call(method, path, **body):
        answer = site.api.request(method, path, json=body)
        assert answer.is_success, answer.text
        return answer.json()

    @contextmanager
    def timed(what):
        lateness.write_text("")
        start = time.perf_counter()
        yield
        took = time.perf_counter() - start
        time.sleep(3)
        worst = max(map(float, lateness.read_text().split()))
        memory = psutil.Process(server.scheduler().pid).memory_info().rss / 2**20
        print(
            f"{what:58} {took:6.2f} s   latest task {worst:5.2f} s   scheduler {memory:3.0f} MiB", flush=True
        )

    site.wait_for(lambda: not site.api.get("tasks/?state=waiting&limit=1").json()["results"], timeout=300)
    call("POST", "routines/", name="Pulse", module="pulse", schedule="every second")
    time.sleep(8)
    with timed("Nothing"):
        pass
    with timed("verify"):
        site.run("verify", timeout=600)
    with timed("backup"):
        site.run("backup", site.folder / "backup.zip", timeout=600)
    with timed("Pruning 100,000 tasks and 200,000 events"):
        site.run("shell", "--command", PRUNE, timeout=600)

    days = 1
    selection = {"action": "invalidate", "routines": list(range(1, 101)), "confirm": True}
    while (
        count := call("POST", "tasks/bulk/", **selection, dry_run=True, **{"from": ago(days=days)})["count"]
    ) < 10_000:
        days += 3
    with timed(f"Invalidating {count:,} tasks of 100 routines"):
        call("POST", "tasks/bulk/", **selection, **{"from": ago(days=days)})
    site.wait_for(lambda: not site.api.get("tasks/?state=waiting&limit=1").json()["results"], timeout=300)

    start = call("GET", "window/")["start"]
    call("PUT", "window/", start=ago(minutes=1))
    call(
        "POST",
        "routines/",
        name="Minutely",
        module="nothing",
        schedule="every minute",
        first_run=ago(days=800),
    )
    with timed("Sliding the window back a year over a minutely routine"):
        call("PUT", "window/", start=min(start, ago(days=365)), confirm=True)
    with timed("Working that backlog off for 20 s"):
        time.sleep(20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("office", type=Path, help="A data folder that big_office.py has filled.")
    office = parser.parse_args().office
    with ExitStack() as stack:
        site = Site(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.callback(site.close)
        shutil.copytree(office, site.home)
        measure(site)
