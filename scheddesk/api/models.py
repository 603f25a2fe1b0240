from django.db import models

from routines.models.fields import InstantField


class HandOff(models.Model):
    """A "run now" that came with an Idempotency-Key, kept so that the same request again adds no task."""

    identity = models.CharField(max_length=64, unique=True)  # a digest of the routine, the sender and the key
    asked = models.CharField(max_length=64)  # a digest of the body
    answer = models.JSONField()
    created_at = InstantField(db_index=True)

    def __str__(self) -> str:
        return self.identity
