import itertools
from datetime import date
from decimal import Decimal

import pytest
from django import forms
from django.core.exceptions import ValidationError

from routines.dispatch import DispatchModule
from routines.dispatch.declared import check_declarations, field_for
from routines.dispatch.parameters import clean_parameters
from routines.dispatch.placeholders import fill


def module_with(**members):
    return type("Module", (DispatchModule,), {"Parameters": type("Parameters", (forms.Form,), members)})()


def cleaned(kind, value):
    return clean_parameters(module_with(x=field_for({"name": "x", "type": kind})), {"x": value})["x"]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("boolean", "no", False),
        ("boolean", "0", False),
        ("boolean", True, True),
        ("integer", 0, 0),
        ("integer", 7.0, 7),
        ("decimal", 0.1, Decimal("0.1")),
        ("date", "2030-02-01", date(2030, 2, 1)),
        ("text", 5, "5"),
    ],
)
def test_json_values_are_read_as_meant(kind, value, expected):
    assert cleaned(kind, value) == expected


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("boolean", "maybe"),
        ("integer", True),
        ("decimal", "NaN"),
        ("decimal", "1e999999"),
        ("date", "01/02/2030"),
        ("date", 5),
        ("date", True),
        ("text", ["a"]),
        ("text", "a\0"),
    ],
)
def test_other_values_are_refused_by_name(kind, value):
    with pytest.raises(ValidationError, match="x: "):
        cleaned(kind, value)


def test_a_form_with_code_of_its_own_is_cleaned_every_time():
    count = itertools.count()
    for module in (
        module_with(x=forms.IntegerField(initial=lambda: next(count))),
        module_with(x=forms.IntegerField(required=False), clean_x=lambda self: next(count)),
        module_with(x=forms.ChoiceField(required=False), clean=lambda self: {"x": next(count)}),
    ):
        assert clean_parameters(module, {}) != clean_parameters(module, {})


def test_choices_that_change_are_checked_every_time():
    choices = [("a", "a")]
    module = module_with(x=forms.ChoiceField(choices=lambda: choices))
    assert clean_parameters(module, {"x": "a"}) == {"x": "a"}
    choices.clear()
    with pytest.raises(ValidationError):
        clean_parameters(module, {"x": "a"})


@pytest.mark.parametrize(
    ("declarations", "named"),
    [
        ({"name": "a"}, "Give a list"),
        ([{"name": "two words"}], "not a name"),
        ([{"name": "a"}, {"name": "A"}], "already in use"),
        ([{"name": "period_end"}], "already in use"),
        ([{"name": "a", "type": ["number"]}], "type must be"),
        ([{"name": "a", "defualt": 1}], "defualt"),
        ([{"name": "a", "type": "choice"}], "its choices"),
        ([{"name": "a", "choices": ["x"]}], "Only the type"),
        ([{"name": "a", "type": "integer", "default": "many"}], "whole number"),
    ],
)
def test_a_mistake_in_a_declaration_is_named(declarations, named):
    with pytest.raises(ValidationError, match=named):
        check_declarations(declarations, reserved=[])


def test_only_known_placeholders_are_filled_and_only_once():
    values = {"a": "{b} {secret:x}", "b": date(2030, 2, 1), "none": None}
    filled = fill("{a}|{b:%d.%m}|{none:%Y}|{c}|{}|{a: .a}|{{b}}", values, secret=str.upper)
    assert filled == "{b} {secret:x}|01.02||{c}|{}|{a: .a}|{2030-02-01}"
    assert fill("${b} {b}", values, code=True) == "${b} 2030-02-01"
