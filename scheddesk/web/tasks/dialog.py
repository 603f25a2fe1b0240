"""The one dialog for acting on tasks. It says what it will do, does it, and says what it did."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from checklist.actions.selection import FLOOD
from checklist.errors import ConfirmNeededError, WrongStateError
from checklist.reports.attention import FAILED
from checklist.reports.needs import narrow
from checklist.states import Flag
from scheddesk.accounts.access import actor, requires
from scheddesk.accounts.roles import Role
from scheddesk.web import words
from scheddesk.web.dialogs import done, show_errors
from scheddesk.web.fields import MomentField
from scheddesk.web.tasks.forms import (
    ActionForm,
    BackfillForm,
    CancelForm,
    InvalidateForm,
    KeepForm,
    MarkDoneForm,
    ReleaseForm,
    RetryForm,
)
from scheddesk.web.tasks.moving import RescheduleForm
from scheddesk.web.tasks.scopes import decode
from scheddesk.web.tasks.subject import Subject

FORMS: dict[str, type[ActionForm]] = {
    "invalidate": InvalidateForm,
    "cancel": CancelForm,
    "mark-done": MarkDoneForm,
    "retry": RetryForm,
    "reschedule": RescheduleForm,
    "backfill": BackfillForm,
    "release": ReleaseForm,
}


@requires(Role.OPERATOR)
def act(request: HttpRequest, action: str) -> HttpResponse:
    """A POST acts only with `apply`. Without it, it opens the dialog or brings its count up to date.

    `reason` keeps to the tasks that need a person for that reason.
    """
    if action not in FORMS:
        raise Http404
    given = request.GET.copy()
    for name, values in request.POST.lists():
        given.setlist(name, values)
    scopes, reason = [decode(text) for text in given.getlist("scope")], given.get("reason", "")
    if not scopes or reason not in ("", FAILED, *Flag.values):
        raise BadRequest("Say which tasks.")
    subject = Subject(narrow(scopes, reason) if reason else scopes, timezone.now())

    applies = "apply" in request.POST
    if "day" in request.POST:
        given["run_at"] = request.POST["day"]
    form_class = KeepForm if (action, reason) == ("release", Flag.CLOCK_AHEAD) else FORMS[action]
    form = form_class(
        given if applies or "shown" in request.POST else None, subject, reason, _prefilled(given)
    )
    if applies and form.is_valid() and (not form.versions or form.versions.is_valid()):
        with show_errors(form):
            try:
                count = form.carry_out(actor(request), confirm=_shown(given) > FLOOD)
                level = messages.SUCCESS if count else messages.WARNING
                return done(request, _what_it_did(form, count), _page_of(subject), level=level)
            except ConfirmNeededError as error:
                form.add_error(None, _("%s Check that this is what you want, then send it again.") % error)
    context = {"form": form, "action": action, "subject": subject, "task": subject.task, "applied": applies}
    context |= {"scopes": given.getlist("scope"), **_plan(form, actor(request))}
    return render(request, "scheddesk/tasks/action.html", context)


def _prefilled(given: QueryDict) -> dict[str, Any]:
    initial: dict[str, Any] = {
        name: given[name] for name in ("shift_days", "together", "first_day") if name in given
    }
    with suppress(ValidationError):
        initial["run_at"] = MomentField().clean(given.get("run_at"))
    return initial


def _shown(given: QueryDict) -> int:
    """The count that the person saw."""
    text = given.get("shown", "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _counted(text: Any, count: int) -> str:
    return text % {"count": count, "n": f"{count:,}"}


def _plan(form: ActionForm, by: str) -> dict[str, Any]:
    try:
        count = form.count(by) if form.subject.scopes else 0
    except WrongStateError as error:
        return {"count": 0, "plan": str(error)}
    except ValidationError as error:
        return {"count": 0, "plan": " ".join(error.messages)}
    if not count:
        return {"count": 0, "plan": form.nothing}
    return {
        "count": count,
        "floods": count > FLOOD,
        "plan": _counted(form.will, count),
        "button": _counted(form.button, count),
    }


def _what_it_did(form: ActionForm, count: int) -> str:
    task = form.subject.task
    if isinstance(form, RescheduleForm) and task and form.moved_to:
        return _("Moved “%(name)s” to %(time)s.") % {
            "name": task.routine,
            "time": words.when(form.moved_to, timezone.now()),
        }
    return _counted(form.did, count) if count else str(form.nothing)


def _page_of(subject: Subject) -> str:
    if subject.task:
        return reverse("task", args=[subject.task.routine_id, subject.task.task_id])
    return (
        reverse("routine", args=[subject.routines[0].pk]) if len(subject.routines) == 1 else reverse("today")
    )
