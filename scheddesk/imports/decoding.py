"""A file's bytes as text, and what the person should know of the code page that was assumed."""

import json
import re

from bs4 import UnicodeDammit
from django.utils.translation import gettext as _

from scheddesk.imports.entries import CENTRAL, CODE_PAGES, WESTERN, Remark, UnreadableError

# What other alphabets turn into when they are read as Western European, and no Western word holds.
NOT_WESTERN = re.compile(
    r"[^\x00-\x7f\s«»‘’“”„…–—]{3}"  # Cyrillic, Greek, Hebrew, Arabic, Thai and East Asian scripts
    r"|[¹³¾£¥¯ªº¼ƒŸ][a-z]{2}|[a-z][¹³¾¿¯][a-z]|[a-z]{3}[¹¾¿]"  # Polish
    r"|[a-z][ìù][a-z]|[ðþÐÞýÝ]|õ(?!e)"  # Czech, Turkish, Baltic, Hungarian
    r"|[A-Za-z][„”‚][a-z]"  # MS-DOS
    r"|[ÂÃ][^\x00-\x7fÀ-ÿ]"  # UTF-8 with a damaged byte
)
WORD = re.compile(r"[A-Za-z\x80-\U0010ffff]{1,40}")
WORDS_SHOWN = 6


def text_of(data: bytes, code_page: str = "") -> tuple[str, list[Remark]]:
    """With no `code_page`, what is not Unicode must make sense as Western European, and gets a note."""
    # Tried in this order. A few accented names are too little for the library's own guess.
    allowed = [json.detect_encoding(data), code_page or WESTERN]
    read = UnicodeDammit(data, user_encodings=allowed)
    text = re.sub(r"\r\n?", "\n", read.unicode_markup or "")
    guessed = read.original_encoding not in (read.detector.sniffed_encoding, *allowed)
    if text and (guessed or read.contains_replacement_characters or "\0" in text):
        message = _("This is not text in Unicode or in the %s code page.")
        raise UnreadableError(f"{message % CODE_PAGES[code_page or WESTERN]} {_remedy()}")
    is_assumed = read.original_encoding == WESTERN and not code_page and not text.isascii()
    return text, [_assumption(text)] if is_assumed else []


def _assumption(text: str) -> Remark:
    cause = _("This file is not in Unicode, and does not say which code page it is in.")
    if odd := NOT_WESTERN.search(text):
        word = next(word[0] for word in WORD.finditer(text) if word.end() > odd.start())
        reading = _("As Western European it would hold “%s”, which makes no sense.") % word
        raise UnreadableError(f"{cause} {reading} {_remedy()}", _line(text, odd.start()))
    words = [word for word in dict.fromkeys(WORD.findall(text)) if not word.isascii()]
    ambiguous = [word for word in words if _as_central(word) != word][:WORDS_SHOWN]
    shown = ambiguous or words[:WORDS_SHOWN]
    parts = [cause, _("It was read as Western European, which gives %s.") % _quoted(shown)]
    if ambiguous:
        parts.append(_("Central European would give %s.") % _quoted([*map(_as_central, ambiguous)]))
    parts += [_("Do the letters look wrong?"), _remedy()]
    return Remark(text=" ".join(parts), line=_line(text, text.index(shown[0])))


def _remedy() -> str:
    return _("Save it as UTF-8 or, to import routines, choose its code page.")


def _as_central(word: str) -> str:
    return word.encode(WESTERN).decode(CENTRAL, "replace")


def _quoted(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
