"""The part of an action's form that says what its tasks run with: a version, and other parameters."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _

from routines.models import RoutineVersion
from scheddesk.web.routines.parameters import Parameters
from scheddesk.web.routines.runs import Runs
from scheddesk.web.routines.wording import Comparison, Wording
from scheddesk.web.tasks.subject import Subject, Versions

MOST_ROUTINES = 8  # beyond this, one choice is made for all of them


@dataclass(frozen=True, kw_only=True)
class Option:
    version: RoutineVersion
    differences: list[Comparison]  # from the newest version that the tasks have


@dataclass(frozen=True, kw_only=True)
class Choice:
    field: forms.BoundField
    versions: Versions
    options: list[Option]


class VersionFields:
    def __init__(
        self, form: forms.Form, subject: Subject, data: QueryDict | None, *, with_parameters: bool
    ) -> None:
        self.form, self.subject = form, subject
        self.edited = [versions for versions in subject.versions if len(versions.all) > 1]
        if len(self.edited) > MOST_ROUTINES:
            form.fields["latest"] = forms.BooleanField(
                label=_("Use each routine’s latest version"), required=False
            )
        else:
            for versions in self.edited:
                numbers = [(version.number, version.number) for version in versions.all]
                form.fields[_name(versions)] = forms.TypedChoiceField(
                    choices=numbers, coerce=int, required=False
                )
        self.parameters = None
        if with_parameters and len(subject.routines) == 1:
            [versions], task = subject.versions, subject.task
            number = (data or QueryDict()).get(_name(versions))
            chosen = next((version for version in versions.all if str(version.number) == number), None)
            self.version = chosen or versions.in_use[0]
            self.is_mixed = not chosen and len(versions.in_use) > 1
            # A scheduled task that is run again with a chosen version leaves its own parameters behind.
            keeps_own = task and not (chosen and task.is_settled and not task.number)
            stored = {**self.version.parameters, **((task and keeps_own and task.overrides) or {})}
            self.parameters = Parameters(
                Runs.of(self.version.module, stored), stored, data, str(self.version.number)
            )

    def choices(self) -> list[Choice]:
        wording = Wording()
        return [
            Choice(
                field=self.form[_name(versions)],
                versions=versions,
                options=[
                    Option(version=version, differences=wording.differences(versions.in_use[0], version))
                    for version in versions.all
                    if versions.in_use != [version]
                ],
            )
            for versions in self.edited
            if _name(versions) in self.form.fields
        ]

    def is_valid(self) -> bool:
        """Parameters that have gone stale do not stand in the way of a person who leaves them alone."""
        return not self.parameters or not self._touched() or self.parameters.is_valid()

    def arguments(self) -> dict[str, Any]:
        """For the action, and only what the person chose."""
        cleaned = self.form.cleaned_data
        found: dict[str, Any] = {}
        numbers = {each.routine.pk: cleaned[_name(each)] for each in self.edited if cleaned.get(_name(each))}
        if cleaned.get("latest") or numbers:
            found["version"] = numbers or "latest"
        if self.parameters and self._touched():
            # Over several versions, only the whole set makes each task run with what the form shows.
            found["parameters"] = (
                self.parameters.values()
                if self.is_mixed
                else self.parameters.changes(self.version.parameters)
            )
        return found

    def _touched(self) -> bool:
        assert self.parameters
        if not self.parameters.form.is_bound:
            return False
        return self.parameters.form.has_changed() and (
            not self.parameters.form.is_valid() or bool(self.parameters.changes(self.parameters.stored))
        )


def _name(versions: Versions) -> str:
    return f"version_{versions.routine.pk}"
