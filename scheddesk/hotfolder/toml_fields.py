"""A `.routine.toml` as the actions take it. Only a folder that has one loads the REST framework."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers

from scheddesk.api.fields import TimeField
from scheddesk.api.routine_fields import RoutineFields
from scheddesk.hotfolder.formats.definitions import RoutineFile


class FileFields(RoutineFields):
    note = serializers.CharField(required=False, allow_blank=True)
    counts_from = TimeField(required=False, allow_null=True)

    class Meta(RoutineFields.Meta):
        fields = (*RoutineFields.Meta.fields, "note", "counts_from")


def checked_fields(file: RoutineFile) -> tuple[dict[str, Any], str, datetime | None]:
    """The routine's fields, the note for its version, and what its schedule counts from."""
    try:
        fields = FileFields.read({**file.fields, "counts_from": file.counts_from})
    except serializers.ValidationError as error:
        by_field: Any = error.detail
        raise ValidationError({name: list(map(str, texts)) for name, texts in by_field.items()}) from None
    return fields, fields.pop("note", ""), fields.pop("counts_from")
