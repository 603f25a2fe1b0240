"""Its ORM broker with four workers, as its documentation suggests for two cores."""

from datetime import UTC, datetime

import django
import job
from django.conf import settings
from django.core.management import call_command

OPTIONS = {
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    "transaction_mode": "IMMEDIATE",
    "timeout": 30,
}
settings.configure(
    SECRET_KEY="benchmark",
    INSTALLED_APPS=["django_q"],
    TIME_ZONE="UTC",
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "store.sqlite3", "OPTIONS": OPTIONS}
    },
    Q_CLUSTER={
        "orm": "default",
        "workers": 4,
        "save_limit": 0,
        "timeout": 60,
        "retry": 120,
        "log_level": "ERROR",
    },
)
django.setup()

from django_q.models import Schedule  # noqa: E402
from django_q.tasks import async_task  # noqa: E402


def prepare(plan):
    call_command("migrate", verbosity=0)
    Schedule.objects.bulk_create(
        Schedule(
            func="job.work",
            args=repr((name, first)),
            schedule_type="D",
            next_run=datetime.fromtimestamp(first, UTC),
        )
        for name, first, _ in plan
    )


job.main(prepare, lambda: call_command("qcluster"), lambda now: async_task("job.work", "now", now))
