"""Defines the demo's routines as of some weeks ago. The real scheduler then catches them up."""

import shutil
import sys
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone

from checklist.actions.adhocs import reschedule
from checklist.actions.calendars import save_calendar
from checklist.actions.close import cancel
from checklist.actions.routines import create_routine, edit_routine
from checklist.actions.window import move_window
from checklist.actions.writing import writing
from checklist.reports.tasks import list_tasks, next_tasks
from checklist.scopes import Scope
from routines.models import Calendar, Chain, Command, Lock, Routine
from scheddesk.demo import shop

BY = "demo"
WEEKS = 10
WRITE_LEDGER = """import os
line = f"{os.environ['SCHEDDESK_PERIOD_START'][:7]},{os.environ['SCHEDDESK_VALUE_TOTAL']}"
print(line, file=open("ledger.csv", "a"))
print("Posted", line)"""


def fill_demo(now: datetime) -> None:
    """Do nothing unless this is a demo folder that has never had a routine."""
    if not settings.DEMO or Routine.objects.exists():
        return
    (settings.HOME / "modules").mkdir(exist_ok=True)
    shutil.copyfile(shop.__file__, settings.HOME / "modules" / "demo_shop.py")
    local = timezone.localtime(now)
    start = datetime.combine(
        local.date() - timedelta(weeks=WEEKS, days=local.weekday()), time(), local.tzinfo
    )
    # The latest statement is in a folder that its routine does not look in: the failure for a person to mend.
    last_import = (local - timedelta(hours=6)).date()
    shop.office("bank-moves-on.txt").write_text(str(last_import - timedelta(days=1)))
    with writing():
        move_window(start, by=BY, now=start)
        _define(start, now)


def _define(start: datetime, now: datetime) -> None:
    calendar = save_calendar(
        Calendar(name="England and Wales", country="GB", subdivision="ENG"), by=BY, now=start
    )
    Lock.objects.create(name="Ledger")
    Command.objects.create(
        name="Post to the ledger",
        description="Adds a month's total to ledger.csv.",
        argv=[sys.executable, "-c", WRITE_LEDGER],
    )
    Chain.objects.create(
        name="Close the month",
        steps=[
            {"name": "Find unpaid sales", "module": "find-unpaid"},
            {"name": "Total the sales", "module": "sales-report", "parameters": {"by": "product"}},
            {"name": "Post", "module": "command", "parameters": {"command": "Post to the ledger"}},
        ],
    )

    def add(
        folder: str, name: str, schedule: str, module: str, at: datetime = start, **fields: Any
    ) -> Routine:
        fields |= {"folder": folder, "name": name, "schedule": schedule, "module": module}
        return create_routine(fields, by=BY, now=at).routine

    sales, finance = partial(add, "Sales"), partial(add, "Finance")
    tills = sales("Close the tills", "daily at 0:30", "close-tills", period="previous_day")
    load = sales(
        "Load sales",
        "daily at 2:00",
        "load-sales",
        period="previous_day",
        parameters={"regions": ["North", "South"]},
        after=[tills.pk],
        strict_order=True,
    )
    report = sales(
        "Weekly sales report",
        "every Friday at 16:00",
        "sales-report",
        parameters={"by": "region"},
        after=[load.pk],
    )
    sales(
        "Sync stock levels", "every hour from 8:00 to 18:00 on weekdays", "count-stock", time_dependent=False
    )
    finance(
        "Import bank statements",
        "daily at 6:00",
        "import-statement",
        period="previous_day",
        parameters={"folder": "bank"},
        after=[tills.pk],
        locks=[{"name": "Ledger", "shared": True}],
    )
    finance(
        "Month-end close",
        "3rd working day of the month at 7:00",
        "chain",
        calendar=calendar,
        period="previous_month",
        parameters={"chain": "Close the month"},
        after=[load.pk],
        locks=[{"name": "Ledger", "shared": False}],
    )
    finance("Chase unpaid sales", "daily at 9:00", "find-unpaid", at=now - timedelta(days=3), catch_up="ask")

    edit_routine(
        load,
        {"parameters": {"regions": shop.REGIONS}},
        by=BY,
        note="The West shop has opened",
        now=now - timedelta(days=12),
    )
    second_week = list(list_tasks(now, routine_ids=[report.pk]))[1]
    cancel(
        [Scope.of(second_week)],
        by=BY,
        message="Stocktaking week",
        now=second_week.scheduled_for - timedelta(days=1),
    )
    [coming] = next_tasks([Routine.objects.get(pk=report.pk)], now + timedelta(days=2)).values()
    reschedule(
        [Scope.of(coming)],
        shift=timedelta(days=3),
        by=BY,
        message="The office is closed that Friday",
        now=now,
    )
