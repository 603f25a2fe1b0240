"""Runs, with their output and files."""

from typing import Any
from urllib.parse import quote

from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from checklist.models import Run
from checklist.output import RunOutput
from checklist.states import RunState
from scheddesk.accounts.roles import Role, has_role
from scheddesk.api.fields import ParametersField, Several, TimeField
from scheddesk.api.pagination import Pages
from scheddesk.api.parsing import AnyAccept
from scheddesk.api.tasks import find_task
from scheddesk.api.time_order import OrderedQuery, page_in_time_order
from scheddesk.downloads import download

RUNS = Run.objects.select_related("task", "version")


class RunSerializer(serializers.Serializer):
    """One attempt at a task, or at one step of its chain."""

    id = serializers.IntegerField()
    routine = serializers.IntegerField(source="routine_id")
    task = serializers.CharField(source="task.task_id")
    scheduled_for = TimeField(source="task.scheduled_for")
    attempt = serializers.IntegerField()
    step = serializers.ListField(child=serializers.CharField(), allow_null=True)
    version = serializers.IntegerField(source="version.number")
    module = serializers.CharField()
    parameters = ParametersField()
    state = serializers.ChoiceField(RunState.choices)
    message = serializers.CharField(allow_blank=True)
    started_at = TimeField()
    deadline = TimeField(allow_null=True)
    finished_at = TimeField(allow_null=True)
    host = serializers.CharField()


class AttachedFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField()
    url = serializers.CharField()


class ProgressSerializer(serializers.Serializer):
    percent = serializers.FloatField(allow_null=True)
    message = serializers.CharField(allow_blank=True)


class WholeRunSerializer(RunSerializer):
    progress = ProgressSerializer(allow_null=True)
    files = AttachedFileSerializer(many=True)
    used = ParametersField(
        required=False, allow_null=True, help_text="For admins: the command line or the like."
    )


class RunQuery(OrderedQuery):
    state = Several(child=serializers.ChoiceField(RunState.values), required=False)


def _files(request: Request, run: Run) -> list[dict[str, Any]]:
    base = request.build_absolute_uri(f"/api/v1/runs/{run.pk}/files/")
    return [
        {"name": file.name, "size": file.size, "url": base + quote(file.name)}
        for file in RunOutput(run.folder).files()
    ]


class RunViews(GenericViewSet):
    queryset = RUNS
    serializer_class = RunSerializer
    lookup_value_converter = "int"

    @extend_schema(parameters=[RunQuery])
    def list(self, request: Request) -> Response:
        """Runs, by their task's scheduled time and then as they started."""
        filters, pages = RunQuery.filters(request), Pages()
        runs = RUNS.filter(filters.within("task__scheduled_for"))
        if filters.routine_ids:
            runs = runs.filter(task__routine__in=filters.routine_ids)
        if filters.states:
            runs = runs.filter(state__in=filters.states)
        newest_first = filters.given["order"] == "newest"
        page = page_in_time_order(pages, request, [(runs, "task__scheduled_for")], newest_first=newest_first)
        return pages.get_paginated_response(RunSerializer(page, many=True).data)

    @extend_schema(responses=WholeRunSerializer)
    def retrieve(self, request: Request, pk: int) -> Response:
        """One run, with its progress and files."""
        run = self.get_object()
        progress = RunOutput(run.folder).progress()
        return Response(
            {
                **RunSerializer(run).data,
                "progress": progress and {"percent": progress[0], "message": progress[1]},
                "files": _files(request, run),
                **({"used": run.used} if has_role(request.user, Role.ADMIN) else {}),
            }
        )

    @extend_schema(responses={(200, "text/plain"): str})
    @action(["GET"], detail=True, content_negotiation_class=AnyAccept)
    def output(self, request: Request, pk: int) -> HttpResponse:
        """What the run has written so far."""
        return HttpResponse(
            RunOutput(self.get_object().folder).text(), content_type="text/plain; charset=utf-8"
        )

    @extend_schema(responses=AttachedFileSerializer(many=True))
    @action(["GET"], detail=True)
    def files(self, request: Request, pk: int) -> Response:
        """The files attached to the run."""
        return self.get_paginated_response(self.paginate_queryset(_files(request, self.get_object())))


class FileView(APIView):
    content_negotiation_class = AnyAccept

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, pk: int, name: str) -> FileResponse:
        """One attached file, always as a download."""
        return download(get_object_or_404(Run, pk=pk), name)


class TaskRunsView(ListAPIView):
    """One task's runs."""

    queryset = Run.objects.none()
    serializer_class = RunSerializer

    def get_queryset(self) -> Any:
        return RUNS.filter(task=find_task(self.kwargs["pk"], self.kwargs["task"]).pk or 0)
