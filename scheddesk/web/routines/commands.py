"""Lets an admin define a command without leaving the routine form."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django_htmx.http import trigger_client_event

from checklist.actions.writing import changing_settings
from routines.models import Command
from scheddesk.accounts.access import actor, requires
from scheddesk.accounts.roles import Role
from scheddesk.modules.command import CommandModule
from scheddesk.web.dialogs import done, posted, show_errors
from scheddesk.web.routines.runs import Runs


class CommandForm(forms.Form):
    script = forms.CharField(
        label=_("Command line"),
        widget=forms.Textarea(
            {"rows": 3, "class": "font-monospace", "spellcheck": "false", "placeholder": "echo Hello"}
        ),
        help_text=_(
            "The server’s shell runs it. It may be several lines, "
            "and hold {period_start:%Y-%m-%d}, {period_end} or {scheduled_for}."
        ),
    )
    name = forms.CharField(label=_("Name"), max_length=200, help_text=_("Operators choose it by this."))
    cwd = forms.CharField(
        label=_("Working folder"),
        max_length=1000,
        required=False,
        help_text=_("Optional. By default, work/ in the data folder."),
    )
    field_order = ["name", "script", "cwd"]


@requires(Role.ADMIN)
def define(request: HttpRequest) -> HttpResponse:
    form = CommandForm(posted(request), auto_id="command_%s")
    if form.is_valid():
        with show_errors(form):
            command = Command(**form.cleaned_data)
            with changing_settings(f"Added the command “{command}”.", by=actor(request)):
                command.full_clean()
                command.save()
            said = _("Added the command “%s”.") % command
            if "HX-Request" not in request.headers:
                return done(request, said, "routine-new")
            # Not `done`: a refresh would undo what has been chosen in the form behind.
            messages.success(request, said)
            choice = {"value": Runs(CommandModule.name, command.name).value, "label": command.name}
            return trigger_client_event(HttpResponse(status=204), "command-defined", choice)
    return render(request, "scheddesk/routines/command.html", {"form": form})
