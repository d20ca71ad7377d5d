"""The registry of text fields that erasure redacts."""

from django.apps import apps
from django.db import models

from competition.privacy.text_fields import TEXT_FIELD_REGISTRY


def test_registry_lists_every_text_field_once():
    text_types = (models.CharField, models.TextField, models.JSONField, models.FileField, models.BinaryField)
    expected = [
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, text_types)
    ]
    kinds = ("remarks", "reasons", "content", "serialized", "keys", "custom", "exempt")
    registered = [
        f"{text_fields.model_label}.{name}"
        for text_fields in TEXT_FIELD_REGISTRY
        for kind in kinds
        for name in getattr(text_fields, kind).split()
    ]
    assert set(registered) ^ set(expected) == set(), "Update TEXT_FIELD_REGISTRY."
    assert len(registered) == len(expected)
