"""The span of time that a task is about."""

from datetime import UTC, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from routines.models import Period, RoutineVersion


def period_of(
    scheduled_for: datetime, previous_for: datetime | None, version: RoutineVersion
) -> tuple[datetime, datetime]:
    """Its start (included) and end (not), in UTC, under the version that governs the task's time."""
    if version.period == Period.SINCE_PREVIOUS:
        return previous_for or scheduled_for, scheduled_for
    end = scheduled_for.astimezone(version.zone).date()
    if version.period == Period.PREVIOUS_DAY:
        start = end - timedelta(days=1)
    elif version.period == Period.PREVIOUS_WEEK:
        end -= timedelta(days=end.weekday())
        start = end - timedelta(days=7)
    else:
        months = 3 if version.period == Period.PREVIOUS_QUARTER else 1
        end = end.replace(month=end.month - (end.month - 1) % months, day=1)
        start = end - relativedelta(months=months)
    return (
        datetime.combine(start, time(), version.zone).astimezone(UTC),
        datetime.combine(end, time(), version.zone).astimezone(UTC),
    )
