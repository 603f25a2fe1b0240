"""What the schedule's pickers offer. Each value is a word of the schedule language, which is English."""

from datetime import timedelta
from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.utils import timezone, translation
from django.utils.dates import MONTHS, WEEKDAYS


def pickers() -> dict[str, Any]:
    with translation.override(None):
        weekdays, months = ([(str(name), name) for name in names.values()] for names in (WEEKDAYS, MONTHS))
        ordinals = [ordinal(day) for day in range(1, 32)]
    tomorrow = timezone.localdate() + timedelta(days=1)
    return {"weekdays": weekdays, "months": months, "ordinals": ordinals, "tomorrow": tomorrow}
