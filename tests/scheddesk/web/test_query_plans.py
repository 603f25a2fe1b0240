"""With a million tasks, one query that reads them all takes seconds."""

import re

from django.db import connection

from checklist.models import Task
from tests.office import FAILURE
from tests.pages import task_url

PARTIAL = "|".join(
    index.name for index in Task._meta.indexes if index.condition and index.name != "task_settled"
)


def test_no_page_reads_every_task_run_or_event(office, operator_client):
    sales = office.routine(max_attempts=1)
    office.work_until("03-02 12:00", FAILURE)
    office.routine("Reminders", catch_up="ask")
    office.outage_until("03-05 12:00")
    office.restart()
    office.tick()
    pages = ["/", "/routines/", f"/routines/{sales.pk}/", f"/routines/{sales.pk}/edit/"]
    pages += [task_url(office.task(sales, "03-01 06:00")), f"/tasks/retry/?scope={sales.pk}::&reason=failed"]
    queries, scans = [], []

    def note(execute, sql, params, many, context):
        queries.append((sql, params))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(note):
        assert {operator_client.get(url).status_code for url in pages} == {200}
    # PostgreSQL plans by a table's size, so only SQLite says here what it would do with a large one.
    for sql, params in queries if connection.vendor == "sqlite" else ():
        if sql.lstrip().startswith("SELECT"):
            with connection.cursor() as cursor:
                steps = [row[3] for row in cursor.execute(f"EXPLAIN QUERY PLAN {sql}", params)]
            scans += [
                (step, sql)
                for step in steps
                if re.match(f"SCAN checklist_(task|run|event)(?!.*({PARTIAL}))", step)
            ]

    assert scans == []
