"""One form for each thing that can be done to tasks. Each knows its action, and the words for it."""

from dataclasses import replace
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy

from checklist.actions.adhocs import backfill, reschedule
from checklist.actions.close import close_tasks
from checklist.actions.reopen import invalidate, release, retry
from checklist.states import SETTLED, Flag, State
from scheddesk.web.days import Days, midnight
from scheddesk.web.fields import DayField, MessageForm
from scheddesk.web.tasks.subject import Subject
from scheddesk.web.tasks.version_choice import VersionFields


class ActionForm(MessageForm):
    """Each text with a number takes the count of tasks."""

    heading: ClassVar[Any]
    will: ClassVar[Any]
    button: ClassVar[Any]
    did: ClassVar[Any]
    nothing: ClassVar[Any]
    offers_versions: ClassVar[bool] = False

    use_required_attribute = False

    def __init__(
        self, data: QueryDict | None, subject: Subject, reason: str, initial: dict[str, Any]
    ) -> None:
        super().__init__(data, initial=initial)
        self.subject, self.reason = subject, reason
        self.versions = (
            VersionFields(self, subject, data, with_parameters=self.offers_parameters)
            if self.offers_versions
            else None
        )
        self.prepare()

    @property
    def offers_parameters(self) -> bool:
        return True

    def prepare(self) -> None:
        """Drop the fields that mean nothing for this subject."""

    def value(self, name: str) -> Any:
        """What the field holds, also before the form is sent or while another field is wrong."""
        if name not in self.fields:
            return None
        try:
            return self.fields[name].clean(self[name].value())
        except forms.ValidationError:
            return None

    def count(self, by: str) -> int:
        return self.act(by=by, dry_run=True)

    def carry_out(self, by: str, *, confirm: bool) -> int:
        chosen = self.versions.arguments() if self.versions else {}
        return self.act(by=by, message=self.cleaned_data["message"], confirm=confirm, **chosen)

    def act(self, **options: Any) -> int:
        raise NotImplementedError


class InvalidateForm(ActionForm):
    heading = _("Run again")
    will = ngettext_lazy("%(n)s task will be run again.", "%(n)s tasks will be run again.", "count")
    button = ngettext_lazy("Run %(n)s task again", "Run %(n)s tasks again", "count")
    did = ngettext_lazy("Reopened %(n)s task to run again.", "Reopened %(n)s tasks to run again.", "count")
    nothing = _("No task here has succeeded, so there is nothing to run again.")
    offers_versions = True

    everything = forms.BooleanField(
        label=_("Also those that were cancelled, marked done or not needed"), required=False
    )
    with_dependents = forms.BooleanField(required=False)

    def prepare(self) -> None:
        if self.reason or all(scope.number is not None for scope in self.subject.scopes):
            del self.fields["everything"]
        if names := self.subject.dependents:
            self.fields["with_dependents"].label = _("Also run again what was built on it: %s") % ", ".join(
                names
            )
        else:
            del self.fields["with_dependents"]

    def act(self, **options: Any) -> int:
        states = SETTLED if self.reason or self.value("everything") else None
        dependents = bool(self.value("with_dependents"))
        return invalidate(self.subject.scopes, states=states, with_dependents=dependents, **options)


class CancelForm(ActionForm):
    heading = _("Cancel")
    will = ngettext_lazy(
        "%(n)s task will be cancelled, and not run.", "%(n)s tasks will be cancelled, and not run.", "count"
    )
    button = ngettext_lazy("Cancel %(n)s task", "Cancel %(n)s tasks", "count")
    did = ngettext_lazy("Cancelled %(n)s task.", "Cancelled %(n)s tasks.", "count")
    nothing = _("Every task here is settled already.")
    state = State.CANCELLED

    def act(self, confirm: bool = False, **options: Any) -> int:
        return close_tasks(self.state, self.subject.scopes, **options)


class MarkDoneForm(CancelForm):
    heading = _("Mark done")
    will = ngettext_lazy(
        "%(n)s task will count as done, and not run.", "%(n)s tasks will count as done, and not run.", "count"
    )
    button = ngettext_lazy("Mark %(n)s task done", "Mark %(n)s tasks done", "count")
    did = ngettext_lazy("Marked %(n)s task done.", "Marked %(n)s tasks done.", "count")
    state = State.MARKED_DONE


class RetryForm(ActionForm):
    heading = _("Try again")
    will = ngettext_lazy(
        "%(n)s task will be tried again now.", "%(n)s tasks will be tried again now.", "count"
    )
    button = ngettext_lazy("Try %(n)s task again", "Try %(n)s tasks again", "count")
    did = ngettext_lazy("Trying %(n)s task again.", "Trying %(n)s tasks again.", "count")
    nothing = _("No task here has failed.")
    offers_versions = True

    @property
    def offers_parameters(self) -> bool:
        # Only an AdHoc gives parameters, and over a range that would also take tasks that have not failed.
        return self.subject.task is not None

    def act(self, **options: Any) -> int:
        if "parameters" in options:
            del options["confirm"]
            return reschedule(self.subject.scopes, **options)
        return retry(self.subject.scopes, **options)


class ReleaseForm(ActionForm):
    heading = _("Go ahead")
    will = ngettext_lazy("%(n)s task will go ahead.", "%(n)s tasks will go ahead.", "count")
    button = ngettext_lazy("Run %(n)s task", "Run %(n)s tasks", "count")
    did = ngettext_lazy("%(n)s task goes ahead.", "%(n)s tasks go ahead.", "count")
    nothing = _("No task here is waiting for a person.")

    together = forms.TypedChoiceField(
        label=_("How"),
        required=False,
        initial=False,
        coerce="True".__eq__,
        widget=forms.RadioSelect,
        choices=[
            (True, _("Run as one: a single run covers the whole time")),
            (False, _("Run each: one run for each task, oldest first")),
        ],
    )

    def prepare(self) -> None:
        if self.subject.task or self.reason in (Flag.INPUT_CANCELLED, Flag.CLOCK_AHEAD):
            del self.fields["together"]

    def act(self, **options: Any) -> int:
        return release(self.subject.scopes, together=bool(self.value("together")), **options)


class KeepForm(ReleaseForm):
    """Releasing, for tasks that ran while the clock was ahead."""

    heading = _("Keep")
    will = ngettext_lazy("%(n)s task will stay done.", "%(n)s tasks will stay done.", "count")
    button = ngettext_lazy("Keep %(n)s task", "Keep %(n)s tasks", "count")
    did = ngettext_lazy("Kept %(n)s task.", "Kept %(n)s tasks.", "count")


class BackfillForm(ActionForm):
    heading = _("Backfill")
    will = ngettext_lazy(
        "%(n)s task that was never run will run now.",
        "%(n)s tasks that were never run will run now, oldest first.",
        "count",
    )
    button = ngettext_lazy("Backfill %(n)s task", "Backfill %(n)s tasks", "count")
    did = ngettext_lazy("Backfilling %(n)s task.", "Backfilling %(n)s tasks.", "count")
    nothing = _("No task in this time is left to run.")
    offers_versions = True

    first_day = DayField(label=_("From"))
    last_day = DayField(label=_("To"), required=False, initial=timezone.localdate)

    def prepare(self) -> None:
        if self.subject.start:
            del self.fields["first_day"], self.fields["last_day"]

    def act(self, **options: Any) -> int:
        scopes = self.subject.scopes
        if "first_day" in self.fields:
            first, last = self.value("first_day"), self.value("last_day")
            if not first:
                raise forms.ValidationError(_("Choose the first day to fill in."))
            start, end = midnight(first), last and Days(last, last).end
            scopes = [replace(scope, start=start, end=end) for scope in scopes]
        return backfill(scopes, **options)
