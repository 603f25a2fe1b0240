"""Whether locks, pools and chains have room. A task takes all that it needs or nothing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from checklist.models import Hold
from routines.chains import Chains
from routines.models import Chain, Lock, Pool


@dataclass(frozen=True, kw_only=True)
class Need:
    kind: str  # "lock", "pool" or "chain"
    name: str
    shared: bool = True
    between_steps: bool = False

    @property
    def hold(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def key(self) -> str:
        """How Routine.blocked_by names it."""
        return self.hold if self.shared else f"exclusive {self.hold}"

    @classmethod
    def from_key(cls, key: str) -> "Need":
        kind, name = key.split(":", 1)
        return cls(kind=kind.removeprefix("exclusive "), name=name, shared=not kind.startswith("exclusive "))


def needs_of(
    locks: Iterable[Mapping[str, Any]], pool: str = "", *, between_steps: bool = False
) -> list[Need]:
    needs = [
        Need(kind="lock", name=lock["name"], shared=bool(lock.get("shared")), between_steps=between_steps)
        for lock in locks
    ]
    return [*needs, Need(kind="pool", name=pool)] if pool else needs


class Limits:
    """The limits and who holds them, read when first needed and good for one transaction."""

    def __init__(self) -> None:
        self.wanted_exclusively: set[str] = set()
        self.chains = Chains(lambda name: chain.steps if (chain := self._chain(name)) else None)
        self._chains: dict[str, Chain | None] = {}
        self._sizes: dict[str, float | None] = {}

    def _chain(self, name: str) -> Chain | None:
        if name not in self._chains:
            self._chains[name] = Chain.objects.filter(name=name).first()
        return self._chains[name]

    @cached_property
    def holders(self) -> dict[str, dict[int, bool]]:
        """By hold: the tasks that have it, and whether they share it."""
        holders: dict[str, dict[int, bool]] = defaultdict(dict)
        for name, task_pk, shared in Hold.objects.values_list("name", "task", "shared"):
            holders[name][task_pk] = shared and holders[name].get(task_pk, True)
        return holders

    def size(self, need: Need) -> float | None:
        """How many tasks may share it, or None if there is no such thing."""
        if need.hold not in self._sizes:
            if need.kind == "chain":
                sizes = [chain.max_tasks] if (chain := self._chain(need.name)) else []
            elif need.kind == "lock":
                sizes = list(Lock.objects.filter(name=need.name).values_list("max_shared", flat=True))
            else:
                sizes = list(Pool.objects.filter(name=need.name).values_list("size", flat=True))
            self._sizes[need.hold] = next((float("inf") if size is None else size for size in sizes), None)
        return self._sizes[need.hold]

    def has_room(self, need: Need, task_pk: int | None = None) -> bool:
        holders = self.holders[need.hold]
        if task_pk in holders and (need.shared or not holders[task_pk]):
            return True
        size = self.size(need)
        others = [shared for pk, shared in holders.items() if pk != task_pk]
        if size is None or not need.shared:
            return size is not None and not others
        return all(others) and len(others) < size and need.hold not in self.wanted_exclusively

    def lacking(self, needs: Iterable[Need], task_pk: int | None = None) -> Need | None:
        return next((need for need in needs if not self.has_room(need, task_pk)), None)
