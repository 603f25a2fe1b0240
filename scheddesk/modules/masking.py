"""Keeps secrets out of what a run reports."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from routines.dispatch.placeholders import as_text
from scheddesk.runner.capture import Masker

SHORTEST_PART = (
    8  # a shorter line of a secret, or piece of its encoding, would be found in other text by chance
)


class Mask:
    """A growing set of secrets, each in the spellings in which programs commonly print it."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.spellings: list[bytes] = []
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        raw = _encoded(secret)
        texts = {secret, secret.strip(), json.dumps(secret)[1:-1], repr(secret)[1:-1]}
        texts |= {quote(raw), quote(raw, safe=""), quote_plus(raw)}
        texts |= {line.strip() for line in secret.splitlines() if len(line.strip()) >= SHORTEST_PART}
        spellings = {_encoded(text) for text in texts if text}
        if len(raw) >= SHORTEST_PART:
            # As `curl -v` shows a login, and as some Windows programs write everything.
            spellings |= {*_in_base64(raw), secret.encode("utf-16-le", "replace")}
        self.spellings += spellings.difference(self.spellings)

    def text(self, text: str) -> str:
        return Masker(self.spellings).feed(_encoded(text), last=True).decode(errors="replace")

    def line(self, text: object) -> str:
        return self.text(str(text)).removesuffix("\n") + "\n"

    def data(self, value: Any) -> Any:
        """Any value as masked JSON that every database accepts."""
        if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if isinstance(value, Mapping):
            return {self.data(str(name)): self.data(item) for name, item in value.items()}
        if isinstance(value, list | tuple | set):
            return [self.data(item) for item in value]
        return self.text(as_text(value)).replace("\0", "")


def credentials_in(url: str) -> set[str]:
    """A connection's URL and its passwords. It may be malformed, which is just when errors quote it."""
    passwords = re.findall(r"://[^:/]*:(.+)@", url)
    passwords += [port for port in re.findall(r"://[^:/@\[]*:([^/@?,]+)(?:/|$)", url) if not port.isdecimal()]
    passwords += re.findall(r"(?:password|pwd|secret|token)=([^&;]+)", unquote(url), re.IGNORECASE)
    # Where `@` or `/` in a password is not escaped, what follows is taken for the host.
    parts = [part for password in passwords for part in re.split(r"[@/:?#]", password) if len(part) > 3]
    return {url, *passwords, *map(unquote, passwords), *parts}


def _in_base64(raw: bytes) -> Iterator[bytes]:
    """The characters that it alone decides, in each of the three places where it can start in a longer text."""
    for before in range(3):
        yield base64.b64encode(bytes(before) + raw)[math.ceil(before * 4 / 3) : (before + len(raw)) * 4 // 3]


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
