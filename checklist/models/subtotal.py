from django.db import models
from django.db.models import F, Q

ALL_ROUTINES = 0
HOUR, WEEK = 3600, 7 * 24 * 3600


class Subtotal(models.Model):
    """The timings of the ordinary successes of one routine in a week, or of all routines in an hour.

    Reports add these up rather than read a million tasks. They are only ever a short cut: where one is out of
    date the tasks themselves are read. Weeks and hours are of scheduled times, and are counted from 1970 in UTC.
    """

    routine_id = models.BigIntegerField()  # or ALL_ROUTINES
    start = models.BigIntegerField()
    changes = models.BigIntegerField()  # goes up whenever a task joins or leaves it
    counted = models.BigIntegerField()  # how many of those its figures take in

    total = models.IntegerField(null=True)
    late = models.IntegerField(null=True)
    in_time = models.IntegerField(null=True)
    timed = models.IntegerField(null=True)
    within_minute = models.IntegerField(null=True)
    within_ten_minutes = models.IntegerField(null=True)
    within_hour = models.IntegerField(null=True)
    within_day = models.IntegerField(null=True)
    last_done = models.FloatField(null=True)
    runs = models.IntegerField(null=True)
    run_total = models.FloatField(null=True)
    shortest = models.FloatField(null=True)
    longest = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["routine_id", "start"], name="no_subtotal_twice")]
        indexes = [
            models.Index(
                fields=["routine_id", "start"], condition=Q(changes__gt=F("counted")), name="subtotal_stale"
            )
        ]

    def __str__(self) -> str:
        return f"{self.total} from {self.start}"


class SubtotalMark(models.Model):
    """The subtotals know of the successes up to this event, and of no later ones."""

    last_event = models.BigIntegerField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="no_second_subtotal_mark")]

    def __str__(self) -> str:
        return f"Up to event {self.last_event}"
