"""Lets a person choose what tasks run with."""

from collections.abc import Mapping
from copy import copy
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checklist.actions.selection import Selection
from checklist.actions.settle import drop_unused_adhocs
from checklist.actions.writing import storable
from checklist.models import AdHoc
from checklist.models.task import TaskQuerySet
from routines.definition import check_parameters
from routines.models import Routine, RoutineVersion
from routines.timeline import timeline_of

# A version's number, "latest", either of those by routine id, or None to keep each task's own.
VersionChoice = int | Literal["latest"] | Mapping[int, int | Literal["latest"]] | None


def chosen_version(routine: Routine, choice: VersionChoice) -> RoutineVersion | None:
    number = choice.get(routine.pk) if isinstance(choice, Mapping) else choice
    if number is None:
        return None
    timeline = timeline_of(routine)
    for version in timeline.versions.values():
        if version.number == number or (number == "latest" and version is timeline.latest):
            return version
    message = _("“%(routine)s” has no version %(number)s.") % {"routine": routine.name, "number": number}
    raise ValidationError({"version": message})


def give_adhoc(
    selection: Selection,
    choice: VersionChoice,
    parameters: dict[str, Any] | None,
    *,
    by: str,
    message: str,
    now: datetime,
    always: bool = False,
) -> None:
    """Give the selected tasks the chosen version and parameters. With neither, only `always` gives an AdHoc."""
    if isinstance(choice, int) and len(selection.routine_ids) > 1:
        raise ValidationError(
            {"version": _("For several routines give “latest”, or a number for each routine.")}
        )
    for routine in Routine.objects.filter(pk__in=selection.routine_ids):
        version = chosen_version(routine, choice)
        if version or parameters is not None or always:
            adhoc = AdHoc(
                version=version, parameters=parameters, author=by, message=storable(message), created_at=now
            )
            _give([tasks.filter(routine=routine) for tasks in selection.batches()], adhoc, routine)


def _give(batches: list[TaskQuerySet], asked: AdHoc, routine: Routine) -> None:
    """Tasks that shared an AdHoc, or had none, share the new one."""
    changes: dict[str, Any] = {"version": asked.version} if asked.version else {}
    if asked.parameters is not None:
        changes["overrides"] = asked.parameters or None
    given: dict[int | None, AdHoc] = {}
    for tasks in batches:
        if asked.version:
            tasks.exclude(version__module=asked.version.module).update(position=None)
        for earlier in set(tasks.values_list("adhoc", flat=True)):
            if earlier not in given:
                given[earlier] = copy(asked).over(AdHoc.objects.get(pk=earlier) if earlier else None)
                given[earlier].save()
            tasks.filter(adhoc=earlier).update(adhoc=given[earlier], **changes)
        if asked.parameters:
            for pk in set(tasks.values_list("version", flat=True)):
                used = timeline_of(routine).versions[pk]
                check_parameters(used.module, {**used.parameters, **asked.parameters})
    drop_unused_adhocs([earlier for earlier in given if earlier])
