"""Checks a routine's parameters against its module's form."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from routines.dispatch.contract import DispatchModule


def clean_parameters(module: DispatchModule, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The stored (JSON) parameters as the module wants them. One left out takes its field's `initial`."""
    form_class = module.parameter_form(parameters)
    form = form_class(data={})
    initial = {name: form.get_initial_for_field(field, name) for name, field in form.fields.items()}
    form.data = {**initial, **parameters}
    problems = [
        message if name == NON_FIELD_ERRORS else f"{name}: {message}"
        for name, messages in form.errors.items()
        for message in map(str, messages)
    ]
    problems += [f"{name}: There is no such parameter." for name in parameters if name not in form.fields]
    if problems:
        raise ValidationError({"parameters": problems})
    return form.cleaned_data
