"""huey has no catch-up, so each task is written beforehand, untimed."""

import time
from datetime import UTC, datetime

import job
from huey import SqliteHuey

huey = SqliteHuey(filename="store.sqlite3", fsync=True)
work = huey.task()(job.work)


def prepare(plan):
    for due, name in sorted(
        (first + day * job.DAY, name) for name, first, missed in plan for day in range(missed or 1)
    ):
        if due < time.time():
            work(name, due)
        else:
            huey.add_schedule(work.s(name, due, eta=datetime.fromtimestamp(due, UTC)))


job.main(
    prepare,
    lambda: huey.create_consumer(workers=10, worker_type="thread").run(),
    lambda now: work("now", now),
)
