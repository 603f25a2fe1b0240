from datetime import datetime

from django.conf import settings
from django.db import models
from django.db.models import Q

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
        return cls.objects.first() or cls(id=1, start=(settings.WINDOW_START or now).replace(microsecond=0))
