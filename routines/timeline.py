"""A routine's scheduled times across all its versions, as whole UTC seconds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfoNotFoundError

from django.db.models import F

from routines.models import Routine, RoutineVersion
from routines.schedule import Schedule, ScheduleError

EARLIEST = 0
LATEST = 7_258_118_400  # the year 2200
LARGEST_ZONE_SHIFT = 2 * 3600  # by which new time zone rules move a scheduled time


@dataclass(frozen=True)
class Segment:
    """The time that one version governs, start included and end not."""

    version: RoutineVersion
    schedule: Schedule
    start: int
    end: int

    def ranges(self, start: int, end: int) -> Iterator[range]:
        start, end = max(start, self.start), min(end, self.end)
        return self.schedule.ranges(start, end) if start < end else iter(())

    def count(self, start: int, end: int) -> int:
        start, end = max(start, self.start), min(end, self.end)
        return self.schedule.count(start, end) if start < end else 0

    def after(self, instant: int) -> int | None:
        found = self.schedule.after(max(instant, self.start - 1)) if instant < self.end else None
        return found if found is not None and found < self.end else None

    def before(self, instant: int) -> int | None:
        found = self.schedule.before(min(instant, self.end)) if instant > self.start else None
        return found if found is not None and found >= self.start else None


class Timeline:
    def __init__(self, versions: Sequence[RoutineVersion], counted: int = 0, counted_until: int = 0) -> None:
        self.counted, self.counted_until = counted, counted_until  # as in Routine
        self.versions = {version.pk: version for version in versions}
        self.latest = versions[-1]
        self._chain = versions
        self._unreadable: list[tuple[int, str]] = []

    @cached_property
    def segments(self) -> list[Segment]:
        """In time order. A later version takes over from its `effective_from`, whatever came before."""
        segments: list[Segment] = []
        for index, version in enumerate(self._chain):
            start = int(max(version.effective_from, version.first_run or version.effective_from).timestamp())
            ends = [int(later.effective_from.timestamp()) for later in self._chain[index + 1 :]]
            end = min([*ends, int(version.until.timestamp()) + 1 if version.until else LATEST])
            if start < end and (schedule := self._read(version, end)):
                if version.max_runs:
                    end = self._end_at(version.max_runs, segments, Segment(version, schedule, start, end))
                segments.append(Segment(version, schedule, start, end))
        return segments

    def _end_at(self, max_runs: int, earlier: list[Segment], segment: Segment) -> int:
        """Where `segment` ends once the routine has had this many tasks."""
        counted, since = (self.counted, self.counted_until) if segment.end > self.counted_until else (0, 0)
        left = max_runs - counted - sum(part.count(since, LATEST) for part in earlier)
        if left > 0 or since <= segment.start:
            return _end_after(left, segment.schedule, max(since, segment.start), segment.end)
        left = max_runs - sum(part.count(EARLIEST, LATEST) for part in earlier)
        return _end_after(left, segment.schedule, segment.start, since)

    def tasks_before(self, instant: int) -> int:
        """How many count towards `max_runs`, for an `instant` since the last change of calendar."""
        return self.counted + sum(part.count(self.counted_until, instant) for part in self.segments)

    @property
    def has_calendar(self) -> bool:
        """If so, its past times may differ from those that fell due."""
        return any(version.calendar_id for version in self._chain)

    @cached_property
    def prelude(self) -> list[Segment]:
        """The first version's rule extended backwards, which only a backfill uses."""
        first = self._chain[0]
        end = self.segments[0].start if self.segments else int(first.effective_from.timestamp())
        schedule = self._read(first, EARLIEST)
        return [Segment(first, schedule, EARLIEST, end)] if schedule else []

    def _read(self, version: RoutineVersion, end: int) -> Schedule | None:
        try:
            return version.read_schedule()
        except (ScheduleError, ZoneInfoNotFoundError) as error:
            self._unreadable.append(
                (end, f"The schedule of version {version.number} cannot be read: {error}")
            )
            return None

    def problem_from(self, instant: int) -> str:
        """Why the times from `instant` on are not all known, if they are not."""
        _ = self.segments
        return next((problem for end, problem in self._unreadable if end > instant), "")

    def ranges(
        self, start: int, end: int, *, backwards: bool = False
    ) -> Iterator[tuple[RoutineVersion, range]]:
        for segment in [*self.prelude, *self.segments] if backwards else self.segments:
            for part in segment.ranges(start, end):
                yield segment.version, part

    def count(self, start: int, end: int) -> int:
        return sum(len(part) for _, part in self.ranges(start, end))

    def includes(self, instant: int) -> bool:
        return any(self.ranges(instant, instant + 1, backwards=True))

    def after(self, instant: int) -> int | None:
        for segment in self.segments:
            if (found := segment.after(instant)) is not None:
                return found
        return None

    def before(self, instant: int) -> int | None:
        """The scheduled time before `instant` or, ahead of the first task, the one its rule would have given."""
        for segment in reversed(self.segments):
            if (found := segment.before(instant)) is not None:
                return found
        segment_at = [segment for segment in self.segments if segment.start <= instant][-1:] or self.prelude
        return segment_at[0].schedule.before(instant) if segment_at else None

    def version_at(self, instant: int) -> RoutineVersion:
        in_force = (
            version for version in reversed(self._chain) if version.effective_from.timestamp() <= instant
        )
        return next(in_force, self._chain[0])

    def versions_doing(self, module: str, parameters: object) -> list[int]:
        """The ids of the versions that do this very work."""
        return [
            pk for pk, each in self.versions.items() if (each.module, each.parameters) == (module, parameters)
        ]

    def note(self, instant: int) -> str:
        """Why a day off moved this time, if one did."""
        return next(
            (part.schedule.note(instant) for part in self.segments if part.start <= instant < part.end), ""
        )


def _end_after(count: int, schedule: Schedule, start: int, end: int) -> int:
    if count <= 0:
        return start
    for part in schedule.ranges(start, end):
        if count <= len(part):
            return part[count - 1] + 1
        count -= len(part)
    return end


# Versions never change and `revision` is new after every edit, so an entry cannot be stale.
_cache: dict[int, tuple[str, Timeline]] = {}


def timelines(revisions: Iterable[tuple[int, str]]) -> dict[int, Timeline]:
    """By routine id, for pairs of id and revision, in at most one query."""
    found, missing = {}, {}
    for routine_id, revision in revisions:
        cached = _cache.get(routine_id)
        if cached and cached[0] == revision:
            found[routine_id] = cached[1]
        else:
            missing[routine_id] = revision
    if missing:
        chains, counts = defaultdict(list), {}
        versions = RoutineVersion.objects.filter(routine__in=missing).select_related("calendar")
        for version in versions.annotate(
            counted=F("routine__counted"), counted_until=F("routine__counted_until")
        ):
            chains[version.routine_id].append(version)
            counts[version.routine_id] = version.counted, version.counted_until
        for routine_id, revision in missing.items():
            found[routine_id] = Timeline(chains[routine_id], *counts[routine_id])
            _cache[routine_id] = revision, found[routine_id]
    return found


def timelines_of(routines: Iterable[Routine]) -> dict[int, Timeline]:
    return timelines((routine.pk, routine.revision) for routine in routines)


def timeline_of(routine: Routine) -> Timeline:
    return timelines_of([routine])[routine.pk]
