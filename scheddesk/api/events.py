"""The Event Log."""

from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from checklist.models import Event, EventKind
from checklist.reports.event_log import find_events
from checklist.reports.history import events_of
from checklist.states import State
from scheddesk.api.fields import LastTimeField, ParametersField, Several, TimeField
from scheddesk.api.filters import Filters, bound_in
from scheddesk.api.pagination import Pages
from scheddesk.api.tasks import find_task
from scheddesk.api.time_order import OrderedQuery, page_in_time_order

# The events that put a task into a state. Each other state has a kind of its own name.
LEADING_TO = {
    State.PLANNED: [EventKind.REQUESTED, EventKind.RESCHEDULED],
    State.WAITING: [EventKind.REQUESTED, EventKind.INVALIDATED, EventKind.RETRIED, EventKind.BACKFILLED],
    State.RUNNING: [EventKind.STARTED],
}


class EventSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    at = TimeField()
    kind = serializers.ChoiceField(EventKind.choices)
    actor = serializers.CharField(allow_null=True, help_text="Null when SchedDesk did it.")
    routine = serializers.IntegerField(source="routine_id", allow_null=True)
    task = serializers.CharField(source="task_id", allow_null=True)
    scheduled_for = TimeField(allow_null=True)
    last_for = TimeField(allow_null=True, help_text="If it is about all tasks from `scheduled_for` to this.")
    message = serializers.CharField(allow_blank=True)
    details = ParametersField(allow_null=True)


class EventQuery(OrderedQuery):
    kind = Several(child=serializers.ChoiceField(EventKind.values), required=False)
    actor = serializers.CharField(required=False)
    since = TimeField(required=False, help_text="When it happened, included.")
    until = LastTimeField(required=False, help_text="When it happened, included.")


def _sources(filters: Filters) -> list[tuple[QuerySet[Event], str]]:
    given, ids = filters.given, list(filters.routine_ids or ())
    kinds = set(given.get("kind") or ())
    if filters.states:
        of_states = {kind for state in filters.states for kind in LEADING_TO.get(State(state), [state])}
        if not (kinds := of_states.intersection(kinds or of_states)):
            return []
    events = find_events(
        routine_id=ids[0] if len(ids) == 1 else None,
        kinds=kinds,
        actor=given.get("actor", ""),
        start=bound_in(filters.zone, given.get("since")),
    ).select_related(None)
    if len(ids) > 1:
        events = events.filter(routine__in=ids)
    if until := bound_in(filters.zone, given.get("until")):
        events = events.filter(at__lte=until if until.microsecond else until.replace(microsecond=999_999))
    if not (filters.start or filters.end):
        return [(events, "at")]
    sources = [
        (events.filter(filters.within("scheduled_for")), "scheduled_for"),
        (events.filter(filters.within("at"), scheduled_for=None), "at"),
    ]
    if filters.start:
        spans = Event.objects.filter(last_for__gte=filters.start).values("pk")
        sources.append((events.filter(Q(pk__in=spans), scheduled_for__lt=filters.start), "scheduled_for"))
    return sources


class EventViews(mixins.RetrieveModelMixin, GenericViewSet):
    """A line of the Event Log."""

    queryset = Event.objects.all()
    serializer_class = EventSerializer
    lookup_value_converter = "int"

    @extend_schema(parameters=[EventQuery])
    def list(self, request: Request) -> Response:
        """Events as they happened or, with `from` or `to`, by scheduled time (their own if they name no task)."""
        filters, pages = EventQuery.filters(request), Pages()
        page = page_in_time_order(
            pages, request, _sources(filters), newest_first=filters.given["order"] == "newest"
        )
        return pages.get_paginated_response(EventSerializer(page, many=True).data)


class TaskEventsView(ListAPIView):
    """What has happened to one task."""

    queryset = Event.objects.none()
    serializer_class = EventSerializer

    def get_queryset(self) -> Any:
        return events_of(find_task(self.kwargs["pk"], self.kwargs["task"]))
