"""A listener stores one row for each execution. APScheduler records no starts."""

import sqlite3
import threading
from datetime import UTC, datetime

import job
from apscheduler.events import EVENT_JOB_EXECUTED
from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler

history = sqlite3.connect("store.sqlite3", check_same_thread=False, isolation_level=None, timeout=30)
history.executescript(
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE IF NOT EXISTS history (name, due)"
)
writing = threading.Lock()
scheduler = BackgroundScheduler(
    jobstores={"default": SQLAlchemyJobStore("sqlite:///store.sqlite3")},
    executors={"default": ThreadPoolExecutor(10)},
    job_defaults={"coalesce": False, "misfire_grace_time": None},
    timezone=UTC,
)


def prepare(plan):
    scheduler.start(paused=True)
    for name, first, _ in plan:
        start = datetime.fromtimestamp(first, UTC)
        scheduler.add_job(
            job.work, "interval", [name, first], id=name, days=1, start_date=start, next_run_time=start
        )


def record(event):
    with writing:
        history.execute(
            "INSERT INTO history VALUES (?, ?)", [event.job_id, event.scheduled_run_time.timestamp()]
        )


def run():
    scheduler.add_listener(record, EVENT_JOB_EXECUTED)
    scheduler.start()
    threading.Event().wait()


job.main(prepare, run, None)  # another process cannot wake it
