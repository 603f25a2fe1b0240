"""Lets a person choose what tasks run with."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checklist.actions.selection import Selection
from checklist.actions.settle import drop_unused_adhocs
from checklist.actions.writing import storable
from checklist.models import AdHoc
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
) -> None:
    """Give the selected tasks of each routine one AdHoc, with the chosen version and parameters if any."""
    if isinstance(choice, int) and len(selection.routine_ids) > 1:
        raise ValidationError(
            {"version": _("For several routines give “latest”, or a number for each routine.")}
        )
    for routine in Routine.objects.filter(pk__in=selection.routine_ids):
        version = chosen_version(routine, choice)
        adhoc = AdHoc.objects.create(
            version=version, parameters=parameters, author=by, message=storable(message), created_at=now
        )
        changes: dict[str, Any] = {"adhoc": adhoc}
        if version:
            changes["version"] = version
        if parameters is not None:
            changes["overrides"] = parameters or None
        for batch in selection.batches():
            tasks = batch.filter(routine=routine)
            before = set(tasks.values_list("adhoc", "version"))
            if version:
                tasks.exclude(version__module=version.module).update(position=None)
            tasks.update(**changes)
            drop_unused_adhocs([adhoc_id for adhoc_id, _version in before if adhoc_id])
            if parameters:
                for used in {version or timeline_of(routine).versions[pk] for _adhoc, pk in before}:
                    check_parameters(used.module, {**used.parameters, **parameters})
