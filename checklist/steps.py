"""What a task of a chain runs next, and where it goes when that ends."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from checklist.limits import Demand, demands_of
from routines.chains import Chains, Path, Step
from routines.models import RoutineVersion

MOST_STEPS = 1000  # in one attempt; a chain that goes round for longer needs a person


@dataclass(frozen=True, kw_only=True)
class Position:
    """What Task.position holds."""

    path: Path
    values: Mapping[str, str] = field(default_factory=dict)
    passes: Mapping[str, int] = field(default_factory=dict)  # how often each step has succeeded
    taken: int = 0
    failed_path: Path | None = None  # the step that led on to the failure path it is on
    failed_message: str = ""

    @classmethod
    def of(
        cls, stored: Mapping[str, Any] | None, parameters: Mapping[str, Any], chains: Chains
    ) -> "Position":
        # A task that was given another chain since it failed starts that one from its first step.
        if stored and stored["path"][0][0] == parameters["chain"]:
            return cls(**stored)
        path = chains.enter(parameters["chain"], parameters.get("first_step") or "")
        return cls(
            path=path, values={name: str(value) for name, value in (parameters.get("values") or {}).items()}
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def names(self) -> list[str]:
        return [step for _, step in self.path]

    @property
    def label(self) -> str:
        return " › ".join(self.names)

    @property
    def key(self) -> str:
        """Tells this step's work from the task's other steps, and stays the same when it is retried."""
        return hashlib.sha256(f"{self.label}/{self.passes.get(self.label, 0)}".encode()).hexdigest()[:8]

    def after_success(self, values: Mapping[str, str]) -> "Position":
        passes = {**self.passes, self.label: self.passes.get(self.label, 0) + 1}
        return replace(self, values={**self.values, **values}, passes=passes, taken=self.taken + 1)

    def after_failure(self, values: Mapping[str, str], message: str) -> "Position":
        return replace(
            self,
            values={**self.values, **values},
            taken=self.taken + 1,
            failed_path=self.path,
            failed_message=message,
        )


def demands_at(position: Position, step: Step, latest: RoutineVersion, chains: Chains) -> list[Demand]:
    """What the task must hold for this step.

    What is kept between steps is taken before the first. So a task that keeps locks takes all that its steps will
    want, and a pool is held only by a run: nothing can deadlock.
    """
    outermost = position.path[0][0]
    steps = list(chains.walk(outermost))
    demands = [Demand(kind="chain", name=name, between_steps=True) for name in {name for name, _ in steps}]
    demands += demands_of(latest.locks, latest.pool, between_steps=True)
    if latest.locks:
        demands += [demand for _, each in steps for demand in demands_of(each.locks, between_steps=True)]
    for around in position.path[:-1]:
        demands += demands_of(chains.step(*around).locks, chains.step(*around).pool)
    return demands + demands_of(step.locks, step.pool)
