from datetime import datetime
from typing import Any

from django.db import models

from routines.schedule.clock import moment


class InstantField(models.DateTimeField):
    """An aware datetime, stored as UTC seconds.

    Numbers compare, subtract and group in plain SQL, the same on every database, and SQLite reads them several
    times faster than dates as text. Django's date transforms (`__date`, `Trunc`) do not apply.
    """

    def get_internal_type(self) -> str:
        return "FloatField"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> float | None:
        if not prepared:
            value = self.get_prep_value(value)
        return None if value is None else value.timestamp()

    def from_db_value(self, value: float | None, expression: Any, connection: Any) -> datetime | None:
        return None if value is None else moment(value)
