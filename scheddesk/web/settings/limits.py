"""The Settings page for locks and pools."""

from collections import defaultdict
from typing import Any

from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from checklist.limits import Demand
from checklist.models import Hold
from routines.models import Routine
from scheddesk.accounts.access import requires
from scheddesk.accounts.roles import Role
from scheddesk.web.settings.listing import PAGE_SIZE, listing_of
from scheddesk.web.settings.sections import sections_on


@requires(Role.ADMIN)
def limits(request: HttpRequest) -> HttpResponse:
    holds: dict[str, dict[int, Hold]] = defaultdict(dict)
    # A task may hold one lock twice, for its chain and for a step. The exclusive hold comes last and is shown.
    for hold in Hold.objects.select_related("task__routine").order_by("-shared", "pk"):
        holds[hold.name][hold.task_id] = hold
    waiting = defaultdict(list)
    for routine in Routine.objects.unarchived().filter(blocked_by__isnull=False):
        waiting[Demand.from_key(routine.blocked_by or "").hold].append(routine)
    lists = []
    for section in sections_on("locks"):
        model: Any = section.kind.model
        prefix = Demand(kind=model._meta.model_name, name="").hold
        busy = [key.removeprefix(prefix) for key in (*holds, *waiting) if key.startswith(prefix)]
        busy_first = model.objects.order_by(Case(When(name__in=busy, then=0), default=1), "name")
        many = (
            model.objects.count() > PAGE_SIZE
        )  # a short list keeps its order, so that rows do not jump about
        listed = listing_of(request, section.slug, busy_first if many else model.objects.all())
        for row in listed.rows:
            key = prefix + row["thing"].name
            row |= {"holds": list(holds.get(key, {}).values()), "waiting": waiting.get(key)}
        lists.append((section, listed))
    context = {"lists": lists, "is_searchable": any(listed.is_searchable for _section, listed in lists)}
    return render(request, "scheddesk/settings/limits.html", context)
