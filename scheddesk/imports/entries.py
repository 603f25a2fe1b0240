"""What every reader makes of a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from charset_normalizer import from_bytes
from django.utils.translation import gettext as _

ROUTINES = "routines"
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


class UnreadableError(ValueError):
    """Nothing can be taken from the file, or from the part of it that was being read."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True, kw_only=True)
class Remark:
    """Something that is not carried over. An error keeps a whole entry out, and a note only a detail."""

    text: str
    line: int | None = None
    name: str = ""
    is_error: bool = False
    file: str = ""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A routine, or something that routines use, with its fields as the API takes them."""

    fields: Mapping[str, Any]
    kind: str = ROUTINES  # as in the API's paths
    line: int | None = None
    file: str = ""
    notes: tuple[Remark, ...] = ()
    defines: tuple["Entry", ...] = ()  # the commands and the chain that were made for this routine alone

    @property
    def name(self) -> str:
        return str(self.fields.get("name", "")).strip()


@dataclass(frozen=True, kw_only=True)
class Reading:
    entries: list[Entry] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def text_of(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, preemptive_behaviour=False, threshold=1).best()
    if match is None or "\0" in str(match):
        raise UnreadableError(_("This is not a text file."))
    return str(match).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
