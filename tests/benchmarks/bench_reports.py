"""Times the Checklist, Calendar, Reports, Event Log and exports: python -m tests.benchmarks.bench_reports [TEXT]

SCHEDDESK_HOME is a folder that tests.benchmarks.big_office has filled. TEXT keeps to the addresses that hold it.
CPU time is given beside the time on the clock, since it changes less when the machine is busy.
"""

import os
import statistics
import sys
import time
from datetime import date, timedelta

import django
import psutil

REPEATS = 20


def addresses(today):
    from routines.models import Routine
    from scheddesk.exports.catalogue import REPORTS

    month, year = (today - timedelta(days=days) for days in (30, 364))
    routine = Routine.objects.filter(latest__schedule__startswith="every hour").first().pk
    return [
        *(f"/checklist/{query}" for query in ("", "?zoom=hours", "?zoom=months", "?page=3", "?q=routine+7")),
        *(f"/calendar/{query}" for query in ("", "?view=week", "?folder=Team+3")),
        *(f"/events/{query}" for query in ("", f"?routine={routine}", "?kind=problems", "?person=benchmark")),
        f"/events/?routine={routine}&kind=failed",
        f"/events/?kind=succeeded&last={year + timedelta(days=60)}",
        *(f"/reports/?first={first}&table={name}" for first in (month, year) for name in REPORTS),
        *(f"/reports/answer/?first={first}" for first in (today, month, year)),
        *(f"/api/v1/reports/{name}/?from={first}" for first in (month, year) for name in REPORTS),
    ]


def time_page(client, address):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        assert client.get(address).status_code == 200, address
    count, clock, cpu = len(queries), [], []
    while len(clock) < REPEATS and sum(clock) < 3000:
        began = time.perf_counter(), time.process_time()
        client.get(address)
        clock.append(1000 * (time.perf_counter() - began[0]))
        cpu.append(1000 * (time.process_time() - began[1]))
    p95 = sorted(clock)[int(0.95 * (len(clock) - 1))]
    print(f"{p95:7.0f} ms p95 {statistics.median(cpu):7.0f} ms CPU {count:3} queries  {address}")


def time_download(client, address):
    process = psutil.Process()
    before, began, cpu = process.memory_info().rss, time.perf_counter(), time.process_time()
    size, first_rows, peak = 0, None, before
    for chunk in client.get(address).streaming_content:
        size += len(chunk)
        first_rows = first_rows or (size > 2000 and time.perf_counter() - began)
        peak = max(peak, process.memory_info().rss)
    print(
        f"{time.perf_counter() - began:7.1f} s {time.process_time() - cpu:7.1f} s CPU, first rows after "
        f"{first_rows:.2f} s, {size / 1e6:.0f} MB, memory +{(peak - before) / 1e6:.0f} MB  {address}"
    )


def main(wanted=""):
    from django.test import Client

    from scheddesk.accounts.models import Person

    client, today = Client(), date.today()
    person, _ = Person.objects.get_or_create(username="benchmark", defaults={"role": "admin"})
    client.force_login(person, "django.contrib.auth.backends.ModelBackend")
    for address in addresses(today):
        if wanted in address:
            time_page(client, address)
    for address in ("/api/v1/reports/tasks/?format=csv", "/reports/report.xlsx"):
        if wanted in address:
            time_download(client, address)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scheddesk.settings")
    django.setup()
    main(*sys.argv[1:])
