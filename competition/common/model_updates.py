"""Validated updates of a model instance, with a summary for the audit log."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Model, TextField
from django.utils import timezone

from competition.common.dates import format_datetime


def save_changed_fields(instance: Model, changes: Mapping[str, Any]) -> str:
    """Validate and save the `changes` that differ from `instance`, and return a summary of them.

    The summary is empty if nothing differs. Raise Django's `ValidationError` if the result is invalid.
    """
    old_values = {
        name: getattr(instance, name) for name, value in changes.items() if getattr(instance, name) != value
    }
    for name in old_values:
        setattr(instance, name, changes[name])
    instance.full_clean()
    instance.save(update_fields=list(old_values))
    return "; ".join(_describe_change(instance, name, old_value) for name, old_value in old_values.items())


def _describe_change(instance: Model, field_name: str, old_value: object) -> str:
    field = instance._meta.get_field(field_name)
    label = getattr(field, "verbose_name", field_name)
    if isinstance(field, TextField):
        return f"{label} edited"
    return f"{label}: {_format_value(old_value)} → {_format_value(getattr(instance, field_name))}"


def _format_value(value: object) -> str:
    if isinstance(value, datetime):
        return format_datetime(value, timezone.get_current_timezone())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value in (None, "") else str(value)
