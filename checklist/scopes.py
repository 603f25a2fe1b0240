"""Which tasks an action is about."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from checklist.models import Task


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The tasks of some routines that are scheduled from `start` to `end`, both included."""

    routine_ids: tuple[int, ...]
    start: datetime | None = None
    end: datetime | None = None
    number: int | None = None  # given when the scope is one task

    @classmethod
    def of(cls, task: Task) -> "Scope":
        at = task.scheduled_for
        return cls(routine_ids=(task.routine_id,), start=at, end=at, number=task.number)


def names_tasks(scopes: Iterable[Scope]) -> bool:
    """Whether a person has picked each task, and not a range."""
    return all(scope.number is not None for scope in scopes)
