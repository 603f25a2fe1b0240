from django.db import models

from routines.models import Routine
from routines.models.fields import InstantField


class HandOff(models.Model):
    """A "run now" that came with an Idempotency-Key, kept so that the same request again adds no task."""

    routine = models.ForeignKey(Routine, models.CASCADE, related_name="+", db_index=False)
    sender = models.CharField(max_length=200)
    key = models.CharField(max_length=255)
    digest = models.CharField(max_length=64)  # of what was asked
    answer = models.JSONField()
    created_at = InstantField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["routine", "sender", "key"], name="no_key_twice")]

    def __str__(self) -> str:
        return self.key
