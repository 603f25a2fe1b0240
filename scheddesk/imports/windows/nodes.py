"""XML as elements that know their line, and the schema's simple types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl, Locator

from defusedxml.sax import parseString
from django.utils.translation import gettext as _

from scheddesk.imports.entries import UnreadableError

MOST_ELEMENTS = 300_000
DEEPEST = 30
DAY = 24 * 3600
DURATION = re.compile(r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")
# Declarations are often wrong about the encoding, and `schtasks /query /xml` writes one for each task.
# Comments that people add often hold "--", which XML forbids.
ASIDE = re.compile(r"(?P<data><!\[CDATA\[.*?(]]>|\Z))|<\?xml\s[^<>]*>|<!--.*?(-->|\Z)", re.DOTALL)
UNITS = (365 * DAY, 30 * DAY, 7 * DAY, DAY, 3600, 60, 1)


@dataclass(kw_only=True)
class Node:
    tag: str
    line: int
    path: str = ""  # from the comment that schtasks puts before a task
    pieces: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def __getitem__(self, tag: str) -> "Node":
        """The first such child, or an empty element in its place."""
        return self.find(tag) or Node(tag=tag, line=self.line)

    def find(self, tag: str) -> "Node | None":
        return next((child for child in self.children if child.tag == tag), None)

    def outermost(self, tag: str) -> Iterator["Node"]:
        for child in self.children:
            yield from [child] if child.tag == tag else child.outermost(tag)

    def refusal(self, wanted: str) -> UnreadableError:
        message = _("%(tag)s is “%(text)s”, which is not %(wanted)s.")
        return UnreadableError(
            message % {"tag": self.tag, "text": self.text[:80], "wanted": wanted}, self.line
        )

    def flag(self, default: bool = False) -> bool:
        if self.text.lower() not in ("", "true", "false", "1", "0"):
            raise self.refusal(_("true or false"))
        return self.text.lower() in ("true", "1") if self.text else default

    def number(self, most: int, default: int | None = None) -> int:
        if default is not None and not self.text:
            return default
        if not (re.fullmatch("[0-9]{1,9}", self.text) and 1 <= int(self.text) <= most):
            raise self.refusal(_("a number from 1 to %d") % most)
        return int(self.text)

    def seconds(self, default: int = 0) -> int:
        if not self.text:
            return default
        if not (match := DURATION.fullmatch(self.text[:100])) or not any(match.groups()):
            raise self.refusal(_("a length of time such as PT30M"))
        return sum(int(count or 0) * unit for count, unit in zip(match.groups(), UNITS, strict=True))

    def moment(self) -> datetime:
        try:
            return datetime.fromisoformat(self.text).replace(microsecond=0)
        except ValueError:
            raise self.refusal(_("a time such as 2027-03-01T09:00:00")) from None


class _Builder(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Node(tag="", line=1)]
        self.path = ""

    def setDocumentLocator(self, locator: Locator) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        node = Node(tag=name.rpartition(":")[2], line=self.locator.getLineNumber() or 1)
        node.path, self.path = self.path, ""
        if len(self.open) > DEEPEST:
            raise UnreadableError(_("This XML is nested too deeply."), node.line)
        self.open[-1].children.append(node)
        self.open.append(node)

    def processingInstruction(self, target: str, data: str) -> None:
        self.path = data.strip() if target == "path" else self.path

    def endElement(self, name: str) -> None:
        self.open.pop()

    def characters(self, content: str) -> None:
        self.open[-1].pieces.append(content)


def _without_aside(found: re.Match[str]) -> str:
    if found["data"]:
        return found[0]
    path = re.fullmatch(r"<!--\s*(\\[^?\n]+)-->", found[0])
    return f"<?path {path[1]}?>" if path else "\n" * found[0].count("\n")


def parse(text: str) -> Node:
    if re.search("<!(DOCTYPE|ENTITY)", text):
        raise UnreadableError(_("XML with a DOCTYPE or entities is refused. Task Scheduler writes neither."))
    if text.count("<") - text.count("</") > MOST_ELEMENTS:
        raise UnreadableError(_("This XML has over 300,000 elements. Export fewer tasks at once."))
    body = ASIDE.sub(_without_aside, text)
    builder = _Builder()
    try:
        parseString(f"<File>{body}</File>".encode(), builder, forbid_dtd=True)
    except SAXParseException as error:
        raise UnreadableError(
            _("This is not valid XML: %s.") % error.getMessage(), error.getLineNumber()
        ) from None
    return builder.open[0]
