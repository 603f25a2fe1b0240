"""What admins define: commands and the other kinds that modules use, chains, locks, pools and calendars."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import models
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ModelViewSet

from checklist.actions.calendars import delete_calendar, save_calendar
from checklist.actions.writing import writing
from routines.dispatch.declared import TYPES
from routines.models import Calendar, Chain, Lock, Pool
from routines.schedule import WEEKDAY_CODES
from scheddesk.accounts.access import actor
from scheddesk.accounts.api import AdminWrites, IsAdmin
from scheddesk.accounts.roles import Role, has_role
from scheddesk.api.changing import ChangingView
from scheddesk.api.fields import ParametersField, Several, Strict, StrictModel
from scheddesk.api.filters import Query
from scheddesk.api.routine_fields import LockField
from scheddesk.definitions import delete_definition, save_definition
from scheddesk.modules.kinds import KINDS, Kind

# All that an operator needs to choose one. Any other field may hold a credential.
PUBLIC = ("id", "name", "description", "parameters")

_TEXT = {"type": "string"}
_DECLARATION = {
    "type": "object",
    "required": ["name"],
    "properties": {
        **dict.fromkeys(("name", "label", "help"), _TEXT),
        "type": {"type": "string", "enum": list(TYPES)},
        "required": {"type": "boolean"},
        "default": {},
        "choices": {"type": "array", "items": {}},
    },
}
# For the schema only: the models do the checking.
SHAPES = {
    "parameters": {"type": "array", "items": _DECLARATION},
    **{name: {"type": "array", "items": _TEXT} for name in ("argv", "also_send")},
    **{name: {"type": "object", "additionalProperties": _TEXT} for name in ("env", "headers")},
}


class NameQuery(Query):
    name = serializers.CharField(required=False)


class StepSerializer(Strict):
    name = serializers.CharField()
    module = serializers.CharField()
    parameters = ParametersField(required=False)
    on_success = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="A step's name, `@done` or `@failed`. By default the next step.",
    )
    on_failure = serializers.CharField(
        required=False, allow_blank=True, help_text="The same, or `@hold`. By default the chain fails."
    )
    delay = serializers.IntegerField(required=False)
    locks = Several(child=LockField(), required=False, max_length=100)
    pool = serializers.CharField(required=False, allow_blank=True)
    timeout = serializers.IntegerField(required=False)
    max_attempts = serializers.IntegerField(required=False)
    retry_delay = serializers.IntegerField(required=False)


class ChainSerializer(StrictModel):
    steps = serializers.ListField(child=StepSerializer(), max_length=1000)

    class Meta:
        model = Chain
        fields = ("id", "name", "description", "steps", "max_tasks")


class LockSerializer(StrictModel):
    class Meta:
        model = Lock
        fields = ("id", "name", "max_shared")


class PoolSerializer(StrictModel):
    class Meta:
        model = Pool
        fields = ("id", "name", "size")


class CalendarSerializer(StrictModel):
    weekend = Several(child=serializers.ChoiceField(WEEKDAY_CODES), required=False, max_length=7)
    days_off = Several(child=serializers.DateField(), required=False, max_length=20_000)
    working_days = Several(child=serializers.DateField(), required=False, max_length=20_000)

    class Meta:
        model = Calendar
        fields = ("id", "name", "country", "subdivision", "market", "weekend", "days_off", "working_days")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return attrs | {name: list(map(str, attrs[name])) for name in {"days_off", "working_days"} & {*attrs}}


class KindSerializer(StrictModel):
    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        field_class, options = super().build_standard_field(field_name, model_field)
        if isinstance(model_field, models.TextField):
            options["trim_whitespace"] = False  # part of a secret, a script or an input
        if field_name in SHAPES:
            field_class = extend_schema_field(SHAPES[field_name])(type("Shaped", (field_class,), {}))
        return field_class, options

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = super().to_representation(instance)
        is_admin = has_role(self.context["request"].user, Role.ADMIN)
        return {name: value for name, value in shown.items() if is_admin or name in PUBLIC}


def serializer_for(kind: Kind) -> type[KindSerializer]:
    class Meta:
        model = kind.model
        fields = ("id", *kind.fields)
        extra_kwargs = {name: {"write_only": True} for name in kind.write_only}

    return type(f"{kind.model.__name__}Serializer", (KindSerializer,), {"Meta": Meta})


@extend_schema_view(list=extend_schema(parameters=[NameQuery]))
class DefinitionViews(ChangingView, ModelViewSet):
    permission_classes: Sequence[Any] = [AdminWrites]
    lookup_value_converter = "int"
    save: Callable[..., Any] = staticmethod(save_definition)
    remove: Callable[..., Any] = staticmethod(delete_definition)

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(**NameQuery.of(self.request)) if self.action == "list" else queryset

    def update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        request.data  # noqa: B018 - read before taking the turn to write, since a client may send it slowly
        # Two admins who change different fields at once must not undo each other.
        with writing():
            return super().update(request, *args, **kwargs)

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = serializer.Meta.model()
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        self.save(serializer.instance, by=actor(self.request))

    def perform_destroy(self, instance: Any) -> None:
        self.remove(instance, by=actor(self.request))


class CalendarViews(DefinitionViews):
    """Which days are working days. A change leaves alone the tasks that already fell due."""

    queryset = Calendar.objects.all()
    serializer_class = CalendarSerializer
    save = staticmethod(save_calendar)
    remove = staticmethod(delete_calendar)


def views_for(serializer: Any, *, public: bool = True) -> type[DefinitionViews]:
    model = serializer.Meta.model
    links = [field.name for field in model._meta.fields if field.is_relation]
    members = {
        "__doc__": model.__doc__,
        "queryset": model.objects.select_related(*links),
        "serializer_class": serializer,
        "permission_classes": [AdminWrites if public else IsAdmin],
    }
    return type(f"{model.__name__}Views", (DefinitionViews,), members)


VIEWS: dict[str, type[DefinitionViews]] = {
    **{kind.slug: views_for(serializer_for(kind), public=kind.module is not None) for kind in KINDS},
    "chains": views_for(ChainSerializer),
    "locks": views_for(LockSerializer),
    "pools": views_for(PoolSerializer),
    "calendars": CalendarViews,
}
