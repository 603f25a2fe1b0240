"""Reads request bodies, and chooses what answers are written as."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser


class ObjectParser(JSONParser):
    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> dict[str, Any]:
        try:
            # JSON is UTF-8 whatever the header says, and PowerShell puts a byte order mark before it.
            data = super().parse(stream, media_type, {"encoding": "utf-8-sig"})
        except RecursionError:
            raise ParseError(_("This JSON is too deeply nested.")) from None
        if not isinstance(data, dict | None):
            raise ParseError(_("Send a JSON object."))
        return data or {}


class AnyContentType(DefaultContentNegotiation):
    """JSON is read as JSON whatever it is called: curl and urllib call any body a form unless told otherwise."""

    def select_parser(self, request: Any, parsers: Any) -> Any:
        as_json = next((parser for parser in parsers if isinstance(parser, ObjectParser)), None)
        return super().select_parser(request, parsers) or as_json


class AnyAccept(AnyContentType):
    """For a view that answers with a file or text of its own, whatever the client says that it accepts."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
