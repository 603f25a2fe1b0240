"""Lists, in the form of a `delete-files` step, the files that it would delete."""

import heapq
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from checklist.actor import Actor
from routines.dispatch import SetupError
from routines.dispatch.patterns import split_patterns
from routines.dispatch.templates import FIELD
from routines.phrases import error_text, translated
from routines.schedule.clock import moment
from scheddesk.accounts.access import actor
from scheddesk.accounts.roles import Role
from scheddesk.definitions import connection_test
from scheddesk.definitions.folders import check_use
from scheddesk.modules.files.delete_files import DeleteFilesModule, old_files, without_missing_folders
from scheddesk.modules.places.models import Place
from scheddesk.modules.places.opening import open_place
from scheddesk.modules.places.storage import Entry

MOST_LISTED = 10


@require_POST
def list_old_files(request: HttpRequest) -> HttpResponse:
    """`prefix` is that of the step's fields in the page."""
    form = DeleteFilesModule.Parameters(request.POST, prefix=request.GET.get("prefix"))
    context: dict[str, Any] = {}
    if form.is_valid():
        try:
            _check_folder(actor(request), request.POST.get("folder", ""), form.cleaned_data)
            context = _listing(**form.cleaned_data)
        except ValidationError as error:
            context = {"problem": translated(error_text(error))}
    return render(request, "scheddesk/routines/old_files.html", context)


def _check_folder(who: Actor, folder: str, parameters: dict[str, Any]) -> None:
    """Nobody can look into a place that they could not use in the routine's folder."""
    if not who.operates(folder):
        raise ValidationError(_("First choose one of your folders, under More options."))
    if who.role != Role.ADMIN:  # who may be editing a chain, which has no folder
        check_use(folder, {"module": DeleteFilesModule.name, "parameters": parameters})


def _listing(place: str, pattern: str, older_than_days: int) -> dict[str, Any]:
    row, (widest, values) = Place.objects.get(name=place), FIELD.subn("*", pattern)

    def find() -> tuple[list[Entry], str]:
        with open_place(row) as storage:
            patterns, missing = without_missing_folders(storage, split_patterns(widest))
            return old_files(storage, patterns, older_than_days)[0], missing

    try:
        files, missing = connection_test.answer_within(connection_test.SECONDS, find)
    except SetupError as error:
        return {"problem": str(error)}
    # The newest are those that someone might still want.
    newest = heapq.nlargest(MOST_LISTED, files, key=lambda file: file.modified or 0)
    return {
        "count": len(files),
        "missing": missing,
        "size": sum(file.size for file in files),
        "files": [(file.path, moment(max(0, file.modified or 0))) for file in newest],
        "more": len(files) - len(newest),
        "has_values": bool(values),
    }
