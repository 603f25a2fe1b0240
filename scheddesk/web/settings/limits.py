"""The Settings page for locks and pools."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from checklist.limits import Need
from checklist.models import Hold
from routines.models import Routine
from scheddesk.accounts.access import requires
from scheddesk.accounts.roles import Role
from scheddesk.web.settings.definitions import rows_of
from scheddesk.web.settings.sections import sections_on


@requires(Role.ADMIN)
def limits(request: HttpRequest) -> HttpResponse:
    holds: dict[str, dict[int, Hold]] = defaultdict(dict)
    # A task may hold one lock twice, for its chain and for a step. The exclusive hold comes last and is shown.
    for hold in Hold.objects.select_related("task__routine").order_by("-shared", "pk"):
        holds[hold.name][hold.task_id] = hold
    waiting = defaultdict(list)
    for routine in Routine.objects.unarchived().filter(blocked_by__isnull=False):
        waiting[Need.from_key(routine.blocked_by or "").hold].append(routine)
    lists = [(section, rows_of(section)) for section in sections_on("locks")]
    for _section, rows in lists:
        for row in rows:
            name = Need(kind=row["thing"]._meta.model_name, name=row["thing"].name).hold
            row |= {"holds": list(holds[name].values()), "waiting": waiting[name]}
    return render(request, "scheddesk/settings/limits.html", {"lists": lists})
