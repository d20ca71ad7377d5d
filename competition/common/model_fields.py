"""Form and serializer fields that take their limits from a model field, and limits that no model has."""

from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from rest_framework import serializers
from rest_framework.validators import UniqueValidator

MAX_REASON_LENGTH = 1000
"""For the reason that staff give for an action. The columns that store it are unbounded."""
MAX_TYPED_CODE_LENGTH = 40
"""For a join code as a user types it, with any separators."""


def build_form_field(model: type[models.Model], name: str, **overrides: Any) -> Any:
    """Return the form field that a `ModelForm` has for the field `name` of `model`.

    It has the model field's label, help text, default (as `initial`), choices and limits, and is required
    unless the model field is `blank`. `overrides` are arguments of `formfield()`, such as `required`,
    `widget` and `form_class`.
    """
    model_field: Any = model._meta.get_field(name)
    return model_field.formfield(**(_get_range_limits(model_field) | overrides))


def build_serializer_field(model: type[models.Model], name: str, **overrides: Any) -> Any:
    """Return the serializer field that a `ModelSerializer` has for the field `name` of `model`.

    It has the model field's label, help text, choices and limits, and is required unless the model field
    is `blank`, is nullable or has a default. It does not check uniqueness, which services do under a lock.
    `overrides` are arguments of the field's class, or `field_class` itself.
    """
    model_field: Any = model._meta.get_field(name)
    field_class, arguments = serializers.ModelSerializer().build_standard_field(name, model_field)
    model_validators = arguments.pop("validators", ())
    if validators := [item for item in model_validators if not isinstance(item, UniqueValidator)]:
        arguments["validators"] = validators
    if "default" in overrides or overrides.get("read_only"):
        arguments.pop("required", None)
    return overrides.pop("field_class", field_class)(**(arguments | overrides))


def _get_range_limits(model_field: models.Field[Any, Any]) -> dict[str, Any]:
    """Return the declared `min_value` and `max_value`, which Django leaves to the model's validation."""
    names = {MinValueValidator: "min_value", MaxValueValidator: "max_value"}
    return {
        names[type(validator)]: validator.limit_value
        for validator in model_field._validators  # type: ignore[attr-defined]
        if type(validator) in names
    }
