"""The way through a chain: pure decisions over the chains' steps."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

CHAIN_MODULE = "chain"

# Besides a step's name, `on_success` and `on_failure` can be one of these ends, or empty. Empty means the next
# step in the list after a success, and no failure path after a failure.
DONE = "@done"
FAILED = "@failed"
# After a failure only: wait for a person at this step, even if an outer chain has a failure path.
HOLD = "@hold"

# From the outermost chain in: the name of each chain, and of the step that it is at.
Path = list[tuple[str, str]]


class MissingChainError(LookupError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no chain named “{name}”.")
        self.name = name


class BrokenChainError(LookupError):
    pass


@dataclass(frozen=True, kw_only=True)
class Step:
    """One item of `Chain.steps`. A policy that is None is taken from the routine."""

    name: str
    module: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    on_success: str = ""
    on_failure: str = ""
    delay: int = 0  # seconds to wait before it, when it follows another step
    locks: Sequence[Mapping[str, Any]] = ()  # as in RoutineVersion.locks
    pool: str = ""
    timeout: int | None = None
    max_attempts: int | None = None  # but 1 when there is a failure path
    retry_delay: int | None = None

    @property
    def inner_chain(self) -> str | None:
        return self.parameters["chain"] if self.module == CHAIN_MODULE else None

    def parameters_with(self, values: Mapping[str, str]) -> dict[str, Any]:
        """Its parameters, with each `{name}` of a value filled in."""

        def fill(match: re.Match[str]) -> str:
            return values.get(match[1], match[0])

        return {
            name: re.sub(r"\{(\w+)\}", fill, value) if isinstance(value, str) else value
            for name, value in self.parameters.items()
        }


class Chains:
    def __init__(self, steps_of: Callable[[str], Sequence[Mapping[str, Any]] | None]) -> None:
        self._steps_of = steps_of

    def steps(self, chain: str) -> dict[str, Step]:
        stored = self._steps_of(chain)
        if stored is None:
            raise MissingChainError(chain)
        return {step["name"]: Step(**step) for step in stored}

    def step(self, chain: str, name: str) -> Step:
        if step := self.steps(chain).get(name):
            return step
        raise BrokenChainError(f"The chain “{chain}” has no step “{name}”.")

    def walk(self, chain: str, outer: tuple[str, ...] = ()) -> Iterator[tuple[str, Step]]:
        """Every step with its chain's name, those of inner chains included."""
        if chain in outer:
            raise BrokenChainError(f"The chain “{chain}” contains itself.")
        for step in self.steps(chain).values():
            yield chain, step
            if step.inner_chain:
                yield from self.walk(step.inner_chain, (*outer, chain))

    def enter(self, chain: str, name: str = "", outer: Sequence[tuple[str, str]] = ()) -> Path:
        """The path to the first thing to run at the step `name`, or at the chain's first step."""
        if any(chain == around for around, _ in outer):
            raise BrokenChainError(f"The chain “{chain}” contains itself.")
        step = self.step(chain, name or next(iter(self.steps(chain)), ""))
        path = [*outer, (chain, step.name)]
        return self.enter(step.inner_chain, outer=path) if step.inner_chain else path

    def has_failure_path(self, path: Path) -> bool:
        held = self.step(*path[-1]).on_failure == HOLD
        return not held and any(self.step(*place).on_failure for place in path)

    def follow(self, path: Path, *, succeeded: bool, last_step: str = "") -> Path | bool:
        """Where to go after the step at `path` or, at the end of the outermost chain, whether it succeeded."""
        *outer, (chain, name) = path
        step = self.step(chain, name)
        if not outer and name == last_step:
            return succeeded
        if succeeded:
            names = [*self.steps(chain), DONE]
            target = step.on_success or names[names.index(name) + 1]
        else:
            target = step.on_failure or FAILED
        if target == HOLD:
            return False
        if target not in (DONE, FAILED):
            return self.enter(chain, target, outer)
        return self.follow(outer, succeeded=target == DONE, last_step=last_step) if outer else target == DONE
