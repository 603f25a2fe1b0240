"""How long a new install takes to show a page, and what an idle scheduler weighs.

Run it with: python -m tests.benchmarks.bench_startup
"""

import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.site import open_site, wait_for

ROUNDS = 5


def measure(site):
    figures = {}
    for label in ("empty folder", "restart"):
        began = time.perf_counter()
        serving = site.serve()
        browser = site.client()
        browser.get("/login/").raise_for_status()
        figures[f"{label} to first page, s"] = time.perf_counter() - began
        wait_for(lambda browser=browser: browser.get("/healthz").is_success)
        figures[f"{label} to healthy, s"] = time.perf_counter() - began
        figures["idle scheduler, MB"] = serving.scheduler().memory_info().rss / 1e6
        figures["idle web server, MB"] = psutil.Process(serving.pid).memory_info().rss / 1e6
        serving.stop()
    began = time.perf_counter()
    site.run("runscheduler", "--once")
    figures["runscheduler --once with nothing due, s"] = time.perf_counter() - began
    site.processes.clear()  # they have ended, and their logs are of no interest here
    return figures


def main():
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            rounds.append(measure(open_site(Path(folder), stack)))
    for label in rounds[0]:
        print(f"{label:<42}{statistics.median(figures[label] for figures in rounds):8.2f}")


if __name__ == "__main__":
    main()
