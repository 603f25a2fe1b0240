"""Locks and pools. Routines and steps name them, and wait for one that does not exist."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Lock(models.Model):
    """Held by one task exclusively, or shared by several."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    max_shared = models.PositiveIntegerField(_("most tasks that may share it"), null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Pool(models.Model):
    """Caps how many runs go at once."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    size = models.PositiveIntegerField(_("most runs at once"))

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
