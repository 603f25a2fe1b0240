"""What the action dialog is about: its routines, its one task if it has only one, and their versions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from django.db.models import Q

from checklist.dependents import dependents_by_input
from checklist.models import Task
from checklist.reports.tasks import list_tasks, task_at
from checklist.scopes import Scope
from checklist.times import task_id
from routines.models import Routine, RoutineVersion
from routines.timeline import timelines_of

MOST_CONDITIONS = 100  # SQLite refuses a condition that is 1,000 deep


@dataclass(frozen=True, kw_only=True)
class Versions:
    """Of one routine, newest first."""

    routine: Routine
    all: list[RoutineVersion]
    in_use: list[RoutineVersion]  # by the tasks in question


class Subject:
    def __init__(self, scopes: Sequence[Scope], now: datetime) -> None:
        ids = {pk for scope in scopes for pk in scope.routine_ids}
        self.routines = list(Routine.objects.filter(pk__in=ids))
        self.task = self._only_task(scopes, now)
        self.scopes = [Scope.of(self.task)] if self.task else list(scopes)

    def _only_task(self, scopes: Sequence[Scope], now: datetime) -> Task | None:
        if len(scopes) != 1 or len(self.routines) != 1 or not (scopes[0].start and scopes[0].end):
            return None
        [scope], [routine] = scopes, self.routines
        assert scope.start
        if scope.number is not None:
            return task_at(routine, task_id(scope.start, scope.number))
        found = list(
            islice(list_tasks(now, routine_ids=[routine.pk], start=scope.start, end=scope.end, page=2), 2)
        )
        return found[0] if len(found) == 1 else None

    @property
    def start(self) -> datetime | None:
        starts = [scope.start for scope in self.scopes if scope.start]
        return min(starts) if starts and len(starts) == len(self.scopes) else None

    @property
    def end(self) -> datetime | None:
        ends = [scope.end for scope in self.scopes if scope.end]
        return max(ends) if ends and len(ends) == len(self.scopes) else None

    @cached_property
    def versions(self) -> list[Versions]:
        timelines = timelines_of(self.routines)
        edited = [pk for pk, timeline in timelines.items() if len(timeline.versions) > 1]
        in_use = self._version_ids(edited) if edited else {}
        found = []
        for routine in self.routines:
            timeline = timelines[routine.pk]
            chain = list(reversed(timeline.versions.values()))
            used = [version for version in chain if version.pk in in_use.get(routine.pk, ())]
            governing = timeline.version_at(int(self.start.timestamp())) if self.start else timeline.latest
            found.append(Versions(routine=routine, all=chain, in_use=used or [governing]))
        return found

    def _version_ids(self, routine_ids: list[int]) -> dict[int, set[int]]:
        if self.task:
            return {self.task.routine_id: {self.task.version_id}}
        scopes = self.scopes
        if len(scopes) > MOST_CONDITIONS:
            scopes = [Scope(routine_ids=tuple(routine_ids), start=self.start, end=self.end)]
        within = Q(pk__in=[])
        for scope in scopes:
            ends = {"last_for__gte": scope.start, "scheduled_for__lte": scope.end}
            ids = set(scope.routine_ids).intersection(routine_ids)
            within |= Q(routine__in=ids, **{lookup: at for lookup, at in ends.items() if at})
        found = defaultdict(set)
        for routine_id, version_id in (
            Task.objects.filter(within).values_list("routine", "version").distinct()
        ):
            found[routine_id].add(version_id)
        return found

    @cached_property
    def dependents(self) -> list[str]:
        """The names of the routines that come after these."""
        by_input = dependents_by_input()
        return sorted({dependent.name for routine in self.routines for dependent in by_input[routine.pk]})
