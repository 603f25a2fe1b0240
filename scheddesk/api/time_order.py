"""Pages of rows in the order of one of their times, oldest or newest first."""

import heapq
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from checklist.times import moment
from scheddesk.api.filters import TaskQuery
from scheddesk.api.pagination import Key, Pages

EPOCH, MICROSECOND = moment(0), timedelta(microseconds=1)


class OrderedQuery(TaskQuery):
    order = serializers.ChoiceField(["oldest", "newest"], default="oldest", help_text="Which come first.")


def page_in_time_order(
    pages: Pages, request: Request, sources: Sequence[tuple[QuerySet[Any], str]], *, newest_first: bool
) -> list[Any]:
    """Each source is some rows and the time to order them by. Apart, each can follow an index of its own."""
    beyond, sign = ("lt", "-") if newest_first else ("gt", "")

    def key(row: Any) -> Key:
        return (row.place - EPOCH) // MICROSECOND, row.pk

    def rows(after: Key | None, count: int) -> Iterator[Any]:
        found = []
        for queryset, time in sources:
            queryset = queryset.annotate(place=F(time)).order_by(f"{sign}place", f"{sign}pk")
            if after:
                at = EPOCH + after[0] * MICROSECOND
                further = Q(**{f"place__{beyond}": at}) | Q(**{f"pk__{beyond}": after[1]})
                queryset = queryset.filter(further, **{f"place__{beyond}e": at})
            found.append(queryset[:count])
        return heapq.merge(*found, key=key, reverse=newest_first)

    return pages.take(request, rows, key, key_length=2)
