from datetime import datetime, timedelta

from django.db import models

from checklist import sql
from routines.models.fields import InstantField
from routines.schedule.clock import moment

KEPT_FOR = timedelta(days=7)

_cleared_at = moment(0)


class IdempotencyKey(models.Model):
    """A request that was carried out, kept so that the same one again does nothing.

    It is a "run now" that came with an Idempotency-Key header, or a form from a page.
    """

    identity = models.CharField(max_length=64, unique=True)  # a digest of the key, its sender and its target
    asked = models.CharField(max_length=64)  # a digest of the body, where the identity does not include it
    answer = models.JSONField()  # empty while a form is being carried out
    created_at = InstantField(db_index=True)

    class Meta:
        db_table = "api_handoff"

    def __str__(self) -> str:
        return self.identity

    def add(self) -> None:
        sql.add(self)

    @classmethod
    def find(cls, identity: str, now: datetime) -> "IdempotencyKey | None":
        """Call it inside `writing()`: it deletes the expired keys, once a minute or on meeting one."""
        global _cleared_at
        found = sql.one(cls, "identity", identity)
        if found and found.created_at >= now - KEPT_FOR:
            return found
        if found or abs(now - _cleared_at) > timedelta(minutes=1):
            sql.execute("DELETE FROM api_handoff WHERE created_at < %s", [(now - KEPT_FOR).timestamp()])
            _cleared_at = now
        return None
