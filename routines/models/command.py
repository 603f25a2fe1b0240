from django.db import models
from django.utils.translation import gettext_lazy as _


class Command(models.Model):
    """A program that an admin allows routines to run: an argument list, or a script."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.CharField(_("description"), max_length=500, blank=True)
    argv = models.JSONField(_("arguments"), default=list, blank=True)
    script = models.TextField(_("script"), blank=True)
    stdin = models.TextField(_("standard input"), blank=True)
    parameters = models.JSONField(_("parameters"), default=list, blank=True)
    cwd = models.CharField(_("working folder"), max_length=1000, blank=True)
    env = models.JSONField(_("environment"), default=dict, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
