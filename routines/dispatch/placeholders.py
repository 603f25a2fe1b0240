"""`{parameter}`, `{period_start:%Y-%m-%d}` and `{secret:name}` in an admin's text."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from routines.dispatch.contract import Dispatch
from routines.dispatch.declared import TIMES
from routines.dispatch.templates import FORMATS, strftime

# A format has a `%`, or is a named one after one of the times. That leaves the likes of jq's `{name: .name}` alone.
_NAMED = f"(?:{'|'.join(f'(?<={name}:)' for name in TIMES)})(?:{'|'.join(FORMATS)})"
PLACEHOLDER = re.compile(
    r"\{(?:secret:(?P<secret>[^{}]+)|(?P<name>\w+)(?::(?P<format>[^{}%]*%[^{}]*|" + _NAMED + r"))?)\}"
)
# In a script, `${name}` is the shell's own.
PLACEHOLDER_IN_CODE = re.compile(r"(?<!\$)" + PLACEHOLDER.pattern)


def names_in(template: str, *, code: bool = False) -> set[str]:
    pattern = PLACEHOLDER_IN_CODE if code else PLACEHOLDER
    return {match["name"] for match in pattern.finditer(template) if match["name"]}


def names_in_hosts(template: str) -> set[str]:
    """The names of the placeholders between a URL's `://` and its path."""
    return {name for host in re.findall(r"://[^/?#\s]*", template) for name in names_in(host)}


def secrets_in(template: str) -> list[str]:
    return [match["secret"].strip() for match in PLACEHOLDER.finditer(template) if match["secret"]]


def times_of(task: Dispatch) -> dict[str, Any]:
    return {name: getattr(task, name) for name in TIMES}


def as_text(value: Any) -> str:
    """A parameter or a time as other programs get it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date):
        return value.isoformat()
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def fill(
    template: str,
    values: Mapping[str, Any],
    *,
    secret: Callable[[str], str] | None = None,
    escape: Callable[[str], str] = str,
    code: bool = False,
) -> str:
    """Fill the placeholders in, in one pass, so that nothing in a value is taken for another."""

    def replacement(match: re.Match[str]) -> str:
        if match["secret"] and secret:
            return escape(secret(match["secret"].strip()))
        if match["name"] not in values:
            return match[0]
        value = values[match["name"]]
        if match["format"] in FORMATS and isinstance(value, date):
            return escape(FORMATS[match["format"]](value))
        if match["format"] and value is not None:
            return escape(strftime(value, match["format"])) if isinstance(value, date) else match[0]
        return escape(as_text(value))

    return (PLACEHOLDER_IN_CODE if code else PLACEHOLDER).sub(replacement, template)
