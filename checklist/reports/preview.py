"""What a schedule would do, before it is saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from checklist.models import Window
from checklist.times import moment, seconds
from routines.definition import draft_timing, in_zone
from routines.models import Routine
from routines.pending import around_pending
from routines.timeline import LATEST, Timeline, timeline_of


@dataclass(frozen=True, kw_only=True)
class Preview:
    description: str
    zone: ZoneInfo
    times: list[tuple[datetime, str]]  # each in `zone`, with why a day off moved it
    timeline: Timeline

    def opening_counts(self, now: datetime) -> tuple[int, int]:
        return opening_counts(self.timeline, Window.current(now).start, now)


def preview(
    fields: Mapping[str, Any],
    now: datetime,
    *,
    after: datetime | None = None,
    count: int = 5,
    editing: Routine | None = None,
    effective_from: datetime | None = None,
) -> Preview:
    """The description and next times for routine `fields`: of a new routine, or of an edit made now."""
    earlier = list(timeline_of(editing).versions.values()) if editing else []
    previous = earlier[-1] if earlier else None
    if after:
        # The answer is what a routine saved at that moment would do.
        zone = draft_timing({**fields, "schedule": "manual"}, previous, now).zone
        now = in_zone(after, zone, "after")
    version = draft_timing(fields, previous, now)
    if previous and effective_from:
        version.effective_from = max(version.effective_from, effective_from)
    timeline = Timeline([version])
    if editing:
        old = timeline_of(editing)
        timeline = Timeline([*earlier, *around_pending(version, old)], old.counted, old.counted_until)
    coming = (instant for _, part in timeline.ranges(seconds(now) + 1, LATEST) for instant in part)
    return Preview(
        description=version.description,
        zone=version.zone,
        times=[(moment(at).astimezone(version.zone), timeline.note(at)) for at in islice(coming, count)],
        timeline=timeline,
    )


def opening_counts(timeline: Timeline, window_start: datetime, now: datetime) -> tuple[int, int]:
    """For a new routine: how many tasks would start at once, and how many lie before the window."""
    end = seconds(now) + 1
    due = timeline.count(seconds(window_start), end)
    outside = timeline.count(0, min(seconds(window_start), end))
    return due if timeline.latest.time_dependent else min(due, 1), outside
