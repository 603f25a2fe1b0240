"""What is wrong with a chain's steps, before they are saved."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from routines.chains import DONE, FAILED, HOLD, BrokenChainError, Chains, MissingChainError, Step
from routines.dispatch import registry
from routines.dispatch.parameters import clean_parameters, refusing_faults

MOST_STEPS = 200
YEAR = 366 * 24 * 3600
NUMBERS = {"delay": (0, YEAR), "timeout": (1, YEAR), "max_attempts": (1, 1000), "retry_delay": (0, YEAR)}
TEXTS = ("name", "module", "on_success", "on_failure", "pool")


def shape_problems(steps: object) -> Iterator[str]:
    """What would keep the steps from being read or followed."""
    if not isinstance(steps, list) or not 1 <= len(steps) <= MOST_STEPS:
        yield _("Give a list of 1 to %d steps.") % MOST_STEPS
        return
    problems = [
        _("Step %(step)s: %(problem)s") % {"step": number, "problem": problem}
        for number, step in enumerate(steps, 1)
        for problem in _step_problems(step)
    ]
    yield from problems or _route_problems([Step(**step) for step in steps])


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 200 and (value == "" or value.isprintable())


def _step_problems(step: Any) -> Iterator[str]:
    if not isinstance(step, dict) or not step.get("name") or not step.get("module"):
        yield _("Give it a name and a module.")
        return
    for name in sorted(step.keys() - {field.name for field in fields(Step)}):
        yield _("A step has no “%s”.") % name
    for name in TEXTS:
        if not _is_text(step.get(name, "")):
            yield _("“%s” must be a line of at most 200 characters.") % name
    for name, (low, high) in NUMBERS.items():
        value = step.get(name, low)
        if not (type(value) is int and low <= value <= high) and (value is not None or name == "delay"):
            yield _("“%(name)s” must be a whole number from %(low)s to %(high)s.") % {
                "name": name,
                "low": low,
                "high": high,
            }
    parameters = step.get("parameters", {})
    if not isinstance(parameters, dict):
        yield _("Parameters are names with values.")
    elif step["module"] == "chain" and not _is_text(parameters.get("chain") or None):
        yield _("Name the chain that it runs.")
    locks = step.get("locks", [])
    if not isinstance(locks, list) or not all(
        isinstance(lock, dict) and _is_text(lock.get("name")) for lock in locks
    ):
        yield _('Give locks as [{"name": "ledger", "shared": false}].')


def _route_problems(steps: list[Step]) -> Iterator[str]:
    names = [step.name for step in steps]
    onward = {
        step.name: step.on_success or following
        for step, following in zip(steps, [*names[1:], DONE], strict=True)
    }
    for step in steps:
        if names.count(step.name) > 1 or step.name in (DONE, FAILED, HOLD):
            yield _("Each step needs a name of its own, which “%s” is not.") % step.name
            return
        for target in ({step.on_failure} - {HOLD} | {step.on_success}) - {"", DONE, FAILED, *names}:
            yield _("“%(step)s” leads to “%(target)s”, which is not a step.") % {
                "step": step.name,
                "target": target,
            }
    for name in names:
        reached = name
        for _each in names:
            reached = onward.get(reached, DONE)
        if reached in onward:
            yield _("From “%s” the steps would go round for ever when they succeed.") % name
            return


def reference_problems(
    name: str, chains: Chains, *, is_lock: Callable[[str], bool], is_pool: Callable[[str], bool]
) -> Iterator[str]:
    """What the steps of a well-shaped chain name that is not there."""
    try:
        list(chains.walk(name))
    except (BrokenChainError, MissingChainError) as error:
        yield str(error)
        return
    for step in chains.steps(name).values():
        problems = [
            _("There is no lock named “%(name)s”.") % lock for lock in step.locks if not is_lock(lock["name"])
        ]
        if step.pool and not is_pool(step.pool):
            problems.append(_("There is no pool named “%(name)s”.") % {"name": step.pool})
        if not step.inner_chain:
            problems += _parameter_problems(step.module, step.parameters)
        elif len(step.parameters) > 1:
            problems.append(_("An inner chain takes no parameters but its name."))
        yield from (
            _("Step %(step)s: %(problem)s") % {"step": step.name, "problem": problem} for problem in problems
        )


def _parameter_problems(module: str, parameters: Mapping[str, Any]) -> Sequence[str]:
    # One that holds a value from an earlier step can only be checked when it runs.
    later = tuple(f"{name}: " for name, value in parameters.items() if re.search(r"\{\w+\}", str(value)))
    try:
        found = registry.find(module)
        with refusing_faults():
            clean_parameters(found, parameters)
    except registry.UnknownModuleError as error:
        return [str(error)]
    except ValidationError as error:
        return [message for message in error.messages if not message.startswith(later)]
    return []
