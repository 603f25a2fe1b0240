"""Writes spans of tasks, and splits them where their tasks come to differ."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

from checklist import sql
from checklist.models import Task
from checklist.planning import Gap
from checklist.times import Times

_OWN = ("scheduled_for", "run_at", "last_for", "count", "span", "previous_for")
_SHARED = ",".join(f'"{field.column}"' for field in Task._meta.fields if field.column not in ("id", *_OWN))


def _own_values(times: Times) -> tuple[int, int, int, int, str | None]:
    first, count = times.first, len(times)
    return first, first, times.last, count, times.dumps() if count > 1 else None


def as_row(routine_id: int, gap: Gap, **columns: Any) -> dict[str, Any]:
    """A gap as a waiting row for `sql.insert`."""
    return {
        **dict(zip(_OWN, (*_own_values(gap.times), gap.previous), strict=True)),
        "routine_id": routine_id,
        "governed_by_id": gap.version.pk,
        "version_id": gap.version.pk,
        **columns,
    }


def one_by_one(gaps: Iterable[Gap]) -> Iterable[Gap]:
    for gap in gaps:
        previous = gap.previous
        for instant in gap.times:
            yield Gap(gap.version, Times.of(instant), previous)
            previous = instant


def cut(cuts: Sequence[tuple[int, Times, Times]]) -> None:
    """For each row id: the row keeps the first times, and a copy of it takes the second."""
    sql.execute_each(
        f"""INSERT INTO checklist_task ({",".join(_OWN)}, {_SHARED})
            SELECT {sql.marks(_OWN)}, {_SHARED} FROM checklist_task WHERE id = %s""",
        [(*_own_values(rest), kept.last, pk) for pk, kept, rest in cuts],
    )
    sql.execute_each(
        "UPDATE checklist_task SET last_for = %s, count = %s, span = %s WHERE id = %s",
        [(*_own_values(kept)[2:], pk) for pk, kept, _ in cuts],
    )


def split_at(routine_ids: Collection[int], instant: datetime) -> None:
    """Make sure that no row of these routines has tasks both before `instant` and from it on."""
    across = Task.objects.filter(span__isnull=False, routine__in=routine_ids, last_for__gte=instant)
    # The start is compared here: in the query it would tempt SQLite to walk the routine's whole history.
    cut(
        [
            (pk, *Times.loads(span).split(instant.timestamp()))
            for pk, first, span in across.values_list("pk", "scheduled_for", "span")
            if span and first < instant
        ]
    )
