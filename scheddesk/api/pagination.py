"""Lists in pages. Each carries on from the last item of the one before, so all cost the same."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from rest_framework.exceptions import ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

USUAL_LIMIT = 100
MOST = 1000

# Where an item stands in its list.
Key = tuple[int, ...]


class Pages(BasePagination):
    """Rows by id, or the items of a list by position. `take` is for any other order."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        if isinstance(queryset, Sequence):
            numbered = list(enumerate(queryset, 1))
            page = self.take(
                request, lambda after, _: numbered[after[0] if after else 0 :], lambda item: item[:1]
            )
            return [item for _position, item in page]
        rows = queryset.order_by("pk")
        return self.take(
            request,
            lambda after, count: (rows.filter(pk__gt=after[0]) if after else rows)[:count],
            lambda row: (row.pk,),
        )

    def take(
        self,
        request: Request,
        items: Callable[[Key | None, int], Iterable[Any]],
        key: Callable[[Any], Key],
        *,
        key_length: int = 1,
    ) -> list[Any]:
        """`items` is given the key to carry on after, if any, and how many items are wanted."""
        limit = _limit(request)
        page = list(islice(items(_cursor(request, key_length), limit + 1), limit + 1))
        self.next = None
        if len(page) > limit:
            cursor = "_".join(map(str, key(page[limit - 1])))
            self.next = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return page[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": link},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": MOST, "default": USUAL_LIMIT}
        return [
            {"name": "limit", "in": "query", "schema": limit},
            {"name": "cursor", "in": "query", "schema": {"type": "string"}, "description": "As in `next`."},
        ]


def bad_cursor() -> ValidationError:
    return ValidationError({"cursor": [_("Follow the `next` link of an answer as it is.")]})


def _limit(request: Request) -> int:
    text = request.query_params.get("limit") or str(USUAL_LIMIT)
    if not re.fullmatch(r"[0-9]{1,18}", text) or not int(text):
        raise ValidationError({"limit": [_("Give a number from 1 to 1,000.")]})
    return min(int(text), MOST)


def _cursor(request: Request, length: int) -> Key | None:
    if not (text := request.query_params.get("cursor")):
        return None
    parts = text.split("_")
    if len(parts) != length or not all(re.fullmatch(r"[0-9]{1,17}", part) for part in parts):
        raise bad_cursor()
    return tuple(map(int, parts))
