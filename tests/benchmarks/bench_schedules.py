"""Times the schedule package. Run from the project's root: python -m tests.benchmarks.bench_schedules"""

import sys
from contextlib import suppress
from datetime import datetime
from statistics import median
from time import perf_counter
from zoneinfo import ZoneInfo

from routines.schedule import Schedule, ScheduleError, WorkingDays

ZONE = ZoneInfo("Europe/London")
ENGLAND = WorkingDays(country="GB", subdivision="ENG")
FIRST_RUN = int(datetime(2027, 3, 1, 9, tzinfo=ZONE).timestamp())
YEAR = 365 * 86400
RULES = [
    "every 13 minutes",
    "every 15 minutes from 9:00 to 17:00 on weekdays",
    "daily at 9am and 5pm",
    "every other Friday at 16:00",
    "monthly on the 31st at noon",
    "3rd working day of the month at 7:00",
    "every 4 working days at 7:00",
    "monthly on the 25th, or the working day before",
    "every year on 6 April",
    "*/5 9-17 * * 1-5",
    "0 9 29 2 *",
    "FREQ=MINUTELY;INTERVAL=7;BYHOUR=9,10",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
    "Mondays at 9\nFridays at 17",
]
MINUTELY = [
    "every minute",
    "* * * * *",
    "FREQ=MINUTELY",
    "every minute on working days",
    "* * * * *\nevery 90 seconds",
]
NEVER = [
    "0 0 31 2 *",
    "FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30",
    "FREQ=HOURLY;INTERVAL=2;BYHOUR=4",
    "every 7 days except Mondays",
    "every 168 hours on Tuesdays",
    "every year on 25 December except holidays",
]


def build(text):
    return Schedule(text, zone=ZONE, anchor=FIRST_RUN, working_days=ENGLAND)


def milliseconds(work, *arguments):
    start = perf_counter()
    with suppress(ScheduleError):
        work(*arguments)
    return (perf_counter() - start) * 1000


def typical(measure, text, *arguments):
    """The median over new schedules, so that none has its days worked out already."""
    return median(milliseconds(getattr(build(text), measure), *arguments) for _ in range(21))


def main():
    misses = []

    def report(text, limit, **figures):
        print(f"{text!r:52}" + "".join(f"{name:>9} {value:7.3f}" for name, value in figures.items()))
        misses.extend(text for name, value in figures.items() if name != "parse" and value > limit)

    print(f"Loading public holidays, once: {milliseconds(ENGLAND.check):.0f} ms. All figures are in ms.")
    print("\nFirst parse, build, and the next time now and five years on (limit 1)")
    for text in RULES:
        report(
            text,
            1,
            parse=milliseconds(build, text),
            build=median(milliseconds(build, text) for _ in range(21)),
            next=typical("after", text, FIRST_RUN + 3600),
            later=typical("after", text, FIRST_RUN + 5 * YEAR),
            previous=typical("before", text, FIRST_RUN + 5 * YEAR),
        )
    print("\nCounting a year of a minutely rule (limit 50)")
    for text in MINUTELY:
        report(text, 50, count=typical("count", text, FIRST_RUN, FIRST_RUN + YEAR))
    print("\nRefusing a rule that never fires (limit 100)")
    for text in NEVER:
        report(text, 100, refuse=milliseconds(build, text))
    return f"Over the limit: {misses}" if misses else 0


if __name__ == "__main__":
    sys.exit(main())
