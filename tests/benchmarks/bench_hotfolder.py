"""The hot folder beside a running scheduler: python -m tests.benchmarks.bench_hotfolder [FILES] [toml]

It times loading many files while a routine falls due every second, and then single changes among them.
"""

import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from tests.site import open_site, wait_for

SCRIPT = '<script language="shell">echo {}</script>'
NIGHTLY = (
    '<run_time><weekdays><day day="1 2 3 4 5"><period single_start="{}:{:02}"/></day></weekdays></run_time>'
)
PULSE = """from scheddesk import DispatchModule

class Pulse(DispatchModule):
    name = "pulse"

    def dispatch(self, task, done):
        done.success()
"""


def xml_files(count):
    """In each five: a job with start times, two order-driven jobs, their chain and its order."""
    hour = (time.gmtime().tm_hour + 12) % 24
    for number in range(count // 5):
        name, times = f"team{number % 20}/n{number}", NIGHTLY.format(hour, number % 60)
        nodes = "".join(f'<job_chain_node state="{step}" job="n{number}{step}"/>' for step in "ab")
        yield f"{name}.job.xml", f"<job>{SCRIPT.format(number)}{times}</job>"
        yield from (
            (f"{name}{step}.job.xml", f'<job order="yes">{SCRIPT.format(step)}</job>') for step in "ab"
        )
        yield f"{name}.job_chain.xml", f"<job_chain>{nodes}</job_chain>"
        yield f"{name},1.order.xml", f"<order>{times}</order>"


def routine_files(count):
    """As many routines, and the one job whose command they run."""
    hour = (time.gmtime().tm_hour + 12) % 24
    yield "team0/n0a.job.xml", f'<job order="yes">{SCRIPT.format("a")}</job>'
    for number in range(1, count):
        fields = f'schedule = "weekdays at {hour}:{number % 60:02}"\nmodule = "command"\n'
        yield f"team{number % 20}/n{number}.routine.toml", fields + 'parameters.command = "many/team0/n0a"\n'


def idle(process):
    before = sum(process.cpu_times()[:2])
    time.sleep(5)
    return f"{(sum(process.cpu_times()[:2]) - before) * 20:.1f}% of a core, {process.memory_info().rss / 2**20:.0f} MB"


def main(count, files, stack):
    site = open_site(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
    site.run("migrate", "--skip-checks")
    (site.home / "modules").mkdir(exist_ok=True)
    (site.home / "modules" / "pulse.py").write_text(PULSE)
    live, staged = site.home / "live", site.home / "staged"
    database = stack.enter_context(closing(sqlite3.connect(site.home / "scheddesk.sqlite3", timeout=30)))

    def one(query, *values):
        return database.execute(query, values).fetchone()[0]

    scheduler = site.runscheduler()
    scheduler.wait_for_output("Scheduler running")
    process = psutil.Process(scheduler.pid)
    time.sleep(6)  # until the first housekeeping is over
    print(f"Idle with an empty folder: {idle(process)}")

    (live / "pulse.routine.toml").write_text('schedule = "every second"\nmodule = "pulse"\n')
    wait_for(lambda: one("SELECT count(*) FROM checklist_run") > 1)
    for path, text in files(count):
        (staged / path).parent.mkdir(parents=True, exist_ok=True)
        (staged / path).write_text(text)
    began, cpu = time.time(), sum(process.cpu_times()[:2])
    staged.rename(live / "many")
    wait_for(lambda: one("SELECT count(*) FROM hotfolder_livefile WHERE state = 'active'") > count, 300)
    took, cpu = time.time() - began, sum(process.cpu_times()[:2]) - cpu
    time.sleep(1)
    late = one("SELECT max(started_at - scheduled_for) FROM checklist_task WHERE scheduled_for >= ?", began)
    print(
        f"{count:,} files loaded in {took:.2f} s ({cpu:.2f} s of CPU); the latest task began after {late * 1000:.0f} ms"
    )

    changes = []
    for number in range(10):
        began = time.time()
        (live / "many/team0/n0a.job.xml").write_text(f'<job order="yes">{SCRIPT.format(f"v{number}")}</job>')
        wait_for(lambda: one("SELECT count(*) FROM routines_command WHERE script = ?", f"echo v{number}\n"))  # noqa: B023
        changes.append(time.time() - began)
        time.sleep(0.5)
    print(
        f"A change takes effect in {statistics.median(changes):.2f} s (median), {max(changes):.2f} s at most"
    )

    began = time.time()
    (live / "pulse.routine.toml").unlink()
    wait_for(lambda: one("SELECT count(*) FROM routines_routine WHERE archived_at IS NOT NULL"))
    print(f"A deletion takes effect in {time.time() - began:.2f} s")
    time.sleep(1)
    print(f"Idle with {count:,} files: {idle(process)}")
    scheduler.stop()
    began = time.time()
    site.run("runscheduler", "--once")
    print(f"runscheduler --once with them unchanged: {time.time() - began:.2f} s")


if __name__ == "__main__":
    with ExitStack() as resources:
        main(
            int(sys.argv[1]) if sys.argv[1:] else 2000,
            routine_files if sys.argv[2:] else xml_files,
            resources,
        )
