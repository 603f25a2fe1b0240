"""A task's runs and its chain's steps, as its page shows them."""

import shlex
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from django.forms.utils import pretty_name
from django.utils import timezone

from checklist.limits import Limits
from checklist.models import Event, EventKind, Run, Task
from checklist.output import AttachedFile, Progress, RunOutput
from checklist.states import RunState, State
from checklist.steps import Position
from routines.chains import CHAIN_MODULE, BrokenChainError, MissingChainError
from scheddesk.web.routines.wording import Fact, plain

LONGEST_OUTPUT = 20_000  # characters in the page; a link gives the rest
TRACEBACK = "Traceback (most recent call last):"


@dataclass(frozen=True, kw_only=True)
class Output:
    text: str
    traceback: str  # and what follows it, which is folded away
    is_cut: bool


class ShownRun:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._folder = RunOutput(run.folder)

    @property
    def step(self) -> str:
        return " › ".join(self.run.step or ())

    @property
    def length(self) -> timedelta:
        return (self.run.finished_at or timezone.now()) - self.run.started_at

    @cached_property
    def progress(self) -> Progress | None:
        return self._folder.progress() if self.run.state == RunState.RUNNING else None

    @cached_property
    def output(self) -> Output:
        whole = self._folder.text()
        text = whole[-LONGEST_OUTPUT:]
        # A run that is under way or has succeeded got past its traceback, so what follows is its news.
        ended_badly = self.run.state in (RunState.FAILED, RunState.UNKNOWN)
        text, heading, rest = text.partition(TRACEBACK) if ended_badly else (text, "", "")
        return Output(
            text=text.rstrip(), traceback=(heading + rest).rstrip(), is_cut=len(whole) > LONGEST_OUTPUT
        )

    @cached_property
    def files(self) -> list[AttachedFile]:
        return self._folder.files()

    @property
    def used(self) -> list[Fact]:
        """For admins only: a command line, an address or a statement may hold a credential."""
        return [
            Fact(
                pretty_name(name),
                shlex.join(map(str, value)) if name == "argv" and isinstance(value, list) else plain(value),
            )
            for name, value in (self.run.used or {}).items()
        ]


@dataclass(frozen=True, kw_only=True)
class ShownStep:
    name: str
    state: str  # a task's or a run's
    run: Run | None  # its latest
    is_current: bool


def steps_of(task: Task, runs: list[Run], events: list[Event]) -> list[ShownStep]:
    """The steps of the task's outermost chain, if it has one that can still be read."""
    if task.version.module != CHAIN_MODULE:
        return []
    try:
        names = list(Limits().chains.steps(task.parameters.get("chain", "")))
    except (BrokenChainError, MissingChainError):
        return []
    at = Position(**task.position).names[0] if task.position and not task.is_settled else None
    # Runs from before an invalidation say nothing of how far it is now.
    reopened = [event.at for event in events if event.kind == EventKind.INVALIDATED]
    latest = {run.step[0]: run for run in runs if run.step and all(run.started_at > at for at in reopened)}
    steps = []
    for name in names:
        run = latest.get(name)
        state: str = run.state if run else State.NOT_NEEDED if task.is_settled else State.PLANNED
        if name == at:
            state = State.WAITING if task.next_step_at else task.state
        steps.append(ShownStep(name=name, state=state, run=run, is_current=name == at))
    return steps
