from django.db import models
from django.utils.translation import gettext_lazy as _


class Chain(models.Model):
    """Steps, each with a next step on success and one on failure."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.CharField(_("description"), max_length=500, blank=True)
    steps = models.JSONField(_("steps"), default=list)
    max_tasks = models.PositiveIntegerField(_("most tasks in it at once"), null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
