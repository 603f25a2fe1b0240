"""What every reader makes of a file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from charset_normalizer import from_bytes
from django.conf import settings
from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

ROUTINES = "routines"
MOST_ROUTINES = 5000
WESTERN = "cp1252"
# Nothing in a file says which of these it is in, and a few accented names are too little to tell by.
CODE_PAGES = {
    WESTERN: gettext_lazy("Western European"),
    "cp1250": gettext_lazy("Central European"),
    "cp1251": gettext_lazy("Cyrillic"),
    "cp1253": gettext_lazy("Greek"),
    "cp1254": gettext_lazy("Turkish"),
    "cp1255": gettext_lazy("Hebrew"),
    "cp1256": gettext_lazy("Arabic"),
    "cp1257": gettext_lazy("Baltic"),
    "cp1258": gettext_lazy("Vietnamese"),
    "cp874": gettext_lazy("Thai"),
    "cp932": gettext_lazy("Japanese"),
    "gbk": gettext_lazy("Simplified Chinese"),
    "cp950": gettext_lazy("Traditional Chinese"),
    "cp949": gettext_lazy("Korean"),
    "cp850": gettext_lazy("Western European (MS-DOS)"),
    "mac_roman": gettext_lazy("Western European (Macintosh)"),
}
# What other alphabets turn into when they are read as Western European, and no Western word holds.
NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\s«»‘’“”„…–—]{3}"  # Cyrillic, Greek, Hebrew, Arabic, Thai and East Asian scripts
    r"|[¹³¾£¥¯ªº¼ƒŸ][a-z]{2}|[a-z][¹³¾¿¯][a-z]|[a-z]{3}[¹¾¿]"  # Polish
    r"|[a-z][ìù][a-z]|[ðþÐÞýÝ]|õ(?!e)"  # Czech, Turkish, Baltic, Hungarian
    r"|[ÂÃ][^\x00-\x7fÀ-ÿ]"  # UTF-8 with a damaged byte
)


class UnreadableError(ValueError):
    """Nothing can be taken from the file, or from the part of it that was being read."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


class Level(models.TextChoices):
    ERROR = "error", gettext_lazy("Error")  # stops the import, unless the person takes the rest
    LEFT_OUT = "left_out", gettext_lazy("Left out")  # right in its own system, but nothing to schedule
    NOTE = "note", gettext_lazy("Note")  # a detail of something that is imported


@dataclass(frozen=True, kw_only=True)
class Remark:
    """Something that is not carried over."""

    text: str
    level: Level = Level.NOTE
    file: str = ""
    line: int | None = None
    name: str = ""

    @property
    def place(self) -> str:
        return _place(self.file, self.line)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A routine, or something that routines use, with its fields as the API takes them.

    Another scheduler's job has no name for its command, so there an Entry stands in the place of the name.
    """

    fields: Mapping[str, Any]
    kind: str = ROUTINES  # as in the API's paths
    file: str = ""
    line: int | None = None
    notes: tuple[Remark, ...] = ()
    is_job: bool = False  # of another scheduler, and so with a command of its own
    name_is_made_up: bool = False  # so it is known only by what it does and when
    stays_paused: bool = False  # it was not running where it comes from
    counts_from: str | None = None  # the anchor of a routine that has no first run
    withheld: tuple[str, ...] = ()  # fields whose credentials the export left out

    @property
    def name(self) -> str:
        return str(self.fields.get("name", "")).strip()

    @property
    def place(self) -> str:
        return _place(self.file, self.line)

    def remark(self, text: str, level: Level = Level.NOTE) -> Remark:
        return Remark(text=text, level=level, file=self.file, line=self.line, name=self.name)


@dataclass(frozen=True, kw_only=True)
class Reading:
    entries: list[Entry] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)


def _place(file: str, line: int | None) -> str:
    return _("%(file)s, line %(line)d") % {"file": file, "line": line} if line else file


def content_of(file: IO[bytes]) -> bytes:
    data = file.read(settings.LARGEST_UPLOAD + 1)
    if len(data) > settings.LARGEST_UPLOAD:
        raise UnreadableError(_("This file is over %d MB.") % (settings.LARGEST_UPLOAD // 2**20))
    return data


def text_of(data: bytes, code_page: str = "") -> str:
    """With no `code_page`, what is not Unicode must make sense as Western European."""
    # The first of these that fits. The library's own ranking takes a UTF-8 "€" for three Western letters.
    encodings = ["utf_8", "utf_16", code_page or WESTERN, "utf_16_le"]
    matches = from_bytes(data, cp_isolation=encodings, preemptive_behaviour=False, threshold=100)
    texts = [match for match in matches if "\0" not in str(match)]
    match = min(texts, key=lambda each: encodings.index(each.encoding), default=None)
    text = str(match or "").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # Unicode in 16 bits has a mark, or the zero bytes of its line ends.
    fits = match is not None and (match.encoding != "utf_16_le" or b"\0" in data)
    odd = NOT_WESTERN.search(text) if fits and match and match.encoding == WESTERN and not code_page else None
    if odd or not fits:
        message = _(
            "This is not text in Unicode or in the %s code page. Save it as UTF-8 or, to import routines, "
            "choose its code page."
        )
        raise UnreadableError(
            message % CODE_PAGES[code_page or WESTERN], odd and text.count("\n", 0, odd.start()) + 1
        )
    return text


def check_count(count: int) -> None:
    if count > MOST_ROUTINES:
        raise UnreadableError(_("At most %s routines can be imported at once.") % f"{MOST_ROUTINES:,}")
