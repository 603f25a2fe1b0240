from datetime import datetime

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, models
from django.db.models import Q

from checklist import sql
from checklist.times import moment
from routines.models.fields import InstantField


class Window(models.Model):
    """The span in which routines run by themselves. Only its start is stored."""

    start = InstantField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="no_second_window")]

    def __str__(self) -> str:
        return f"From {self.start}"

    @classmethod
    def current(cls, now: datetime) -> "Window":
        """The stored window or, before the first start-up, the one that would begin now."""
        for row in sql.select("SELECT id, start FROM checklist_window"):  # nearly every action asks
            return cls.from_db(DEFAULT_DB_ALIAS, row._fields, [row.id, moment(row.start)])
        return cls(id=1, start=(settings.WINDOW_START or now).replace(microsecond=0))

    @classmethod
    def stored(cls, now: datetime) -> "Window":
        """As `current`, but a window that has not begun yet is saved, and so begins now."""
        window = cls.current(now)
        if window._state.adding:
            window.save()
        return window
