"""Lets a person choose what tasks run with."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from datetime import datetime
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from checklist import sql
from checklist.actions.selection import Selection
from checklist.actions.settle import drop_unused_adhocs
from checklist.actions.writing import storable
from checklist.models import AdHoc, Task
from routines.definition import check_parameters
from routines.models import Routine, RoutineVersion
from routines.timeline import Timeline, timeline_of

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
    groups: dict[int, dict[tuple[int | None, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for tasks in selection.batches():
        for pk, routine_id, adhoc_id, version_id in tasks.values_list("pk", "routine", "adhoc", "version"):
            groups[routine_id][adhoc_id, version_id].append(pk)
    for routine in Routine.objects.filter(pk__in=groups):
        version = chosen_version(routine, choice)
        if version or parameters is not None or always:
            asked = AdHoc(
                version=version, parameters=parameters, author=by, message=storable(message), created_at=now
            )
            _give(asked, groups[routine.pk], timeline_of(routine))


def _give(asked: AdHoc, groups: Mapping[tuple[int | None, int], list[int]], timeline: Timeline) -> None:
    """`groups` are row ids by their AdHoc and version. Tasks that shared an AdHoc, or had none, share the new one."""
    given: dict[int | None, AdHoc] = {}
    for (earlier, version_id), rows in groups.items():
        if earlier not in given:
            given[earlier] = copy(asked).over(AdHoc.objects.get(pk=earlier) if earlier else None)
            given[earlier].save()
        version = asked.version or timeline.versions[version_id]
        changes: dict[str, Any] = {"adhoc": given[earlier], "version": version}
        if version.module != timeline.versions[version_id].module:
            changes["position"] = None
        if asked.parameters:
            check_parameters(version.module, {**version.parameters, **asked.parameters})
        if asked.parameters is not None:
            changes["overrides"] = asked.parameters or None
        for ids in sql.batches(rows):
            Task.objects.filter(pk__in=ids).update(**changes)
    drop_unused_adhocs([earlier for earlier in given if earlier])
