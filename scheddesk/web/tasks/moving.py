"""The form that moves tasks, or gives them another version or parameters."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext_lazy

from checklist.actions.adhocs import reschedule
from scheddesk.web.fields import MomentField, in_reader_zone
from scheddesk.web.tasks.forms import ActionForm

MOVE_DAYS_OFFERED = 7


@dataclass(frozen=True)
class DayOffered:
    at: datetime
    chosen: bool


class RescheduleForm(ActionForm):
    heading = _("Move or change")
    will = ngettext_lazy("%(n)s task can be moved.", "%(n)s tasks can be moved.", "count")
    button = ngettext_lazy("Move %(n)s task", "Move %(n)s tasks", "count")
    did = ngettext_lazy("Changed %(n)s task.", "Changed %(n)s tasks.", "count")
    nothing = _("Every task here is running or settled, so none can be moved.")
    offers_versions = True

    run_at = MomentField(label=_("Run it at"), required=False)
    shift_days = forms.IntegerField(
        label=_("Move each by this many days"),
        required=False,
        min_value=-3660,
        max_value=3660,
        help_text=_("Such as 1 for the next day, or -1 for the day before."),
    )

    def prepare(self) -> None:
        if task := self.subject.task:
            days = 0 if self.is_bound else self.value("shift_days") or 0
            del self.fields["shift_days"]
            if not self.initial.get("run_at") and (days or task.run_at > timezone.now()):
                self.initial["run_at"] = task.run_at.astimezone(task.version.zone) + timedelta(days=days)
        else:
            self.fields["run_at"].label = _("Or run them all at")
            self.fields["run_at"].help_text = in_reader_zone()

    @cached_property
    def moved_to(self) -> datetime | None:
        """The time given, unless it is the one that the task has: the field does not show seconds."""
        at, task = self.value("run_at"), self.subject.task
        unmoved = at and task and 0 <= task.run_at.timestamp() - at.timestamp() < 60
        return None if unmoved else at

    @property
    def is_due_at_once(self) -> bool:
        return self.moved_to is not None and self.moved_to <= timezone.now()

    def days_offered(self) -> list[DayOffered]:
        """The same time on the days around the task's."""
        assert self.subject.task
        now, own, chosen = (
            timezone.localtime(),
            timezone.localtime(self.subject.task.run_at),
            self.value("run_at"),
        )
        first = max(now.date(), own.date() - timedelta(days=MOVE_DAYS_OFFERED // 2))
        days = (
            datetime.combine(first + timedelta(days=n), own.time(), own.tzinfo)
            for n in range(MOVE_DAYS_OFFERED + 1)
        )
        offered = [
            DayOffered(at, bool(chosen) and timezone.localdate(chosen) == at.date())
            for at in days
            if at > now
        ]
        return offered[:MOVE_DAYS_OFFERED]

    def count(self, by: str) -> int:
        return reschedule(self.subject.scopes, by=by, shift=timedelta(), dry_run=True)

    def act(self, confirm: bool = False, **options: Any) -> int:
        days = self.value("shift_days")
        if days and self.moved_to:
            raise forms.ValidationError({"run_at": _("Give either a number of days or a time.")})
        if not (days or self.moved_to or "parameters" in options or "version" in options):
            raise forms.ValidationError({"run_at": _("Choose another time, version or parameters.")})
        shift = timedelta(days=days) if days else None
        return reschedule(self.subject.scopes, run_at=self.moved_to, shift=shift, **options)
