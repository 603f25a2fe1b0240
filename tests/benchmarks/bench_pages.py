"""Times every page, as an admin: SCHEDDESK_HOME=DIR python -m tests.benchmarks.bench_pages [TEXT]

DIR is a data folder that tests.benchmarks.big_office has filled. TEXT keeps to the addresses that hold it.
Every address without arguments is found by itself, and those below show the rest. Downloads are left out.
"""

import os
import statistics
import sys
import time

import django

REPEATS = 5
LIMIT_MS = 150
NOT_PAGES = (
    "api/",
    "accounts/",
    "healthz",
    "metrics",
    "login",
    "logout",
    "routines/export/",
    "reports/print/",
)


def plain_addresses(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from plain_addresses(pattern.url_patterns, route)
        elif not set(route) & set("<^(.") and not route.startswith(NOT_PAGES):
            yield f"/{route}"


def other_addresses():
    from django.db.models import Count

    from checklist.models import Task
    from routines.models import Routine

    busiest = Routine.objects.annotate(total=Count("tasks")).order_by("-total").first()
    task = busiest.tasks.filter(state="succeeded").order_by("-scheduled_for").first()
    failed = Task.objects.filter(state="failed").first() or task
    week = f"{int(task.scheduled_for.timestamp()) - 7 * 86400}:{int(task.scheduled_for.timestamp())}"
    twenty = ",".join(map(str, Routine.objects.values_list("pk", flat=True)[:20]))
    return [
        "/routines/?q=routine+7",
        "/routines/?page=20",
        *(
            f"/routines/{busiest.pk}/{path}"
            for path in ("", "edit/", "versions/", "run/", "pause/", "archive/")
        ),
        f"/routines/{busiest.pk}/?before={int(task.scheduled_for.timestamp()) - 200 * 86400}",
        f"/routines/{busiest.pk}/tasks/{task.task_id}/",
        f"/routines/{failed.routine_id}/tasks/{failed.task_id}/",
        f"/tasks/reschedule/?scope={busiest.pk}:{int(busiest.next_due_at.timestamp())}",
        f"/tasks/retry/?scope={failed.routine_id}::&reason=failed",
        f"/tasks/cancel/?scope={busiest.pk}::",
        f"/tasks/invalidate/?scope={twenty}:{week}",
    ]


def main(wanted=""):
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext
    from django.urls import get_resolver

    from scheddesk.accounts.models import Person

    call_command("migrate", verbosity=0)
    client = Client(headers={"host": "localhost"}, raise_request_exception=False)
    admin, _ = Person.objects.get_or_create(username="benchmark", defaults={"role": "admin"})
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")

    def fetch(address):
        """Its status, and milliseconds on the clock and of processor time."""
        began, used = time.perf_counter(), time.process_time()
        response = client.get(address)
        response.getvalue()
        return response.status_code, (time.perf_counter() - began) * 1000, (time.process_time() - used) * 1000

    print(f"{'first ms':>9}{'median ms':>10}{'CPU ms':>8}{'queries':>8}")
    for address in [*plain_addresses(get_resolver().url_patterns), *other_addresses()]:
        if wanted not in address:
            continue
        status, first, _ = fetch(address)
        if status in (302, 400, 404, 405):  # it leads elsewhere, or is no page by itself
            continue
        with CaptureQueriesContext(connection) as queries:
            fetch(address)
        count, repeats = len(queries), 1 if first > 1000 else REPEATS
        _, clock, cpu = map(statistics.median, zip(*(fetch(address) for _ in range(repeats)), strict=True))
        remark = f"  answers {status}" if status != 200 else "  too slow" * (clock > LIMIT_MS)
        print(f"{first:9.0f}{clock:10.0f}{cpu:8.0f}{count:8}  {address[:70]}{remark}", flush=True)


if __name__ == "__main__":
    if "SCHEDDESK_HOME" not in os.environ:
        sys.exit(__doc__)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scheddesk.settings")
    django.setup()
    main(*sys.argv[1:])
