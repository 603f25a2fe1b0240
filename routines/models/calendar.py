from datetime import date

from django.db import models
from django.utils.translation import gettext_lazy as _

from routines.schedule import WEEKDAY_CODES, WorkingDays


def usual_weekend() -> list[str]:
    return ["sat", "sun"]


class Calendar(models.Model):
    """Which days are working days."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    country = models.CharField(_("country"), max_length=10, blank=True)
    subdivision = models.CharField(_("region"), max_length=50, blank=True)
    market = models.CharField(_("market"), max_length=20, blank=True)
    weekend = models.JSONField(_("weekend"), default=usual_weekend, blank=True)
    days_off = models.JSONField(_("days off"), default=list, blank=True)  # ISO dates
    working_days = models.JSONField(_("extra working days"), default=list, blank=True)  # ISO dates

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def as_working_days(self) -> WorkingDays:
        return WorkingDays(
            country=self.country,
            subdivision=self.subdivision,
            market=self.market,
            weekend=frozenset(map(WEEKDAY_CODES.index, self.weekend)),
            days_off=frozenset(map(date.fromisoformat, self.days_off)),
            working_days=frozenset(map(date.fromisoformat, self.working_days)),
        )
