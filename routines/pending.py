"""An edit made while an earlier one has yet to take effect. The earlier one keeps its date."""

from datetime import datetime, timedelta
from typing import Any

from routines.definition import check_parameters, differences, draft_timing
from routines.models import RoutineVersion
from routines.timeline import Timeline

# The latest version's values of these hold at once, whenever it takes effect.
_OF_THE_WHOLE_ROUTINE = frozenset(
    (
        "name",
        "folder",
        "max_parallel",
        "strict_order",
        "notify",
        "notify_on_success",
        "after",
        "locks",
        "pool",
    )
)


def is_pending(version: RoutineVersion, at: datetime) -> bool:
    """Whether its editor dated it after `at`. Any other version takes effect within a second of being saved."""
    return version.effective_from > max(at, version.created_at + timedelta(seconds=1))


def around_pending(edited: RoutineVersion, timeline: Timeline) -> list[RoutineVersion]:
    """The versions to add for `edited`, which is the latest with some changes: itself, last, and any before it.

    The changes hold from its `effective_from`. Where that would bring a pending edit forward, they are laid over
    each version that governs until then, and `edited` takes the pending one's date.
    """
    start, latest = edited.effective_from, timeline.latest
    if not is_pending(latest, start):
        return [edited]
    dates = {max(start, version.effective_from) for version in timeline.versions.values()}
    meanwhile: list[RoutineVersion] = []
    for date in sorted(date for date in dates if date < latest.effective_from):
        base = timeline.version_at(int(date.timestamp()))
        version = draft_timing(_carried(edited, latest, base), base, edited.created_at)
        version.effective_from, version.note = date, edited.note
        if meanwhile or not _OF_THE_WHOLE_ROUTINE.issuperset(differences(base, version)):
            meanwhile.append(version)
    edited.effective_from = latest.effective_from
    while meanwhile and not differences(meanwhile[-1], edited):
        edited.effective_from = meanwhile.pop().effective_from
    versions = [*meanwhile, edited]
    for number, version in enumerate(versions, latest.number + 1):
        version.number = number
    return versions


def _carried(edited: RoutineVersion, latest: RoutineVersion, base: RoutineVersion) -> dict[str, Any]:
    """What the edit changed, as it applies to `base`."""
    changed = differences(latest, edited)
    fields = {name: getattr(edited, name) for name in {*changed, *_OF_THE_WHOLE_ROUTINE} - {"parameters"}}
    if "module" in changed:
        fields["parameters"] = edited.parameters
    elif "parameters" in changed and base.module == edited.module:
        old, new = latest.parameters, edited.parameters
        kept = {name: value for name, value in base.parameters.items() if name in new or name not in old}
        fields["parameters"] = kept | {name: value for name, value in new.items() if old.get(name) != value}
        check_parameters(base.module, fields["parameters"])
    return fields
