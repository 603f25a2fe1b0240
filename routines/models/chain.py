from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from routines.chain_checks import reference_problems, shape_problems
from routines.chains import Chains
from routines.models.limits import Lock, Pool


class Chain(models.Model):
    """Steps, each with a next step on success and one on failure."""

    name = models.CharField(_("name"), max_length=200, unique=True)
    description = models.CharField(_("description"), max_length=500, blank=True)
    steps = models.JSONField(_("steps"), default=list)  # each as routines.chains.Step
    max_tasks = models.PositiveIntegerField(_("most tasks in it at once"), null=True, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        problems = list(shape_problems(self.steps)) or list(
            reference_problems(
                self.name,
                self.among_the_others(),
                is_lock=lambda name: Lock.objects.filter(name=name).exists(),
                is_pool=lambda name: Pool.objects.filter(name=name).exists(),
            )
        )
        if problems:
            raise ValidationError({"steps": problems})

    def among_the_others(self) -> Chains:
        """The stored chains, with this one as it is now."""

        def steps_of(name: str) -> Sequence[Mapping[str, Any]] | None:
            chain = self if name == self.name else Chain.objects.filter(name=name).first()
            return chain.steps if chain else None

        return Chains(steps_of)
