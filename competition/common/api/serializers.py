"""Serializers that several domains share."""

from collections.abc import Mapping
from typing import Any

from django.db import models
from rest_framework import serializers

from competition.common.api.fields import OffsetDateTimeField, OptionalBooleanField
from competition.common.model_fields import MAX_REASON_LENGTH, MAX_TYPED_CODE_LENGTH


class StrictModelSerializer(serializers.ModelSerializer):
    """Rejects unknown fields, because a misspelt limit would otherwise be ignored silently."""

    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.BooleanField: OptionalBooleanField,
        models.DateTimeField: OffsetDateTimeField,
    }

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if isinstance(data, Mapping) and (
            unknown_names := [name for name in data if name not in self.fields]
        ):
            message = f"There is no such field here. The fields are: {', '.join(self.fields)}."
            raise serializers.ValidationError({ascii(unknown_names[0])[1:-1]: [message]})
        return super().to_internal_value(data)


class ProblemSerializer(serializers.Serializer):
    """One problem of an invalid file."""

    code = serializers.CharField()
    message = serializers.CharField()


class UploadedFileSerializer(serializers.Serializer):
    """A multipart body with one file."""

    file = serializers.FileField(allow_empty_file=True)


class CodeSerializer(serializers.Serializer):
    """A join code."""

    code = serializers.CharField(max_length=MAX_TYPED_CODE_LENGTH)


class LinkSerializer(serializers.Serializer):
    """A URL to pass on to a user."""

    link = serializers.URLField()


class StaffReasonSerializer(serializers.Serializer):
    """The reason for a staff action."""

    reason = serializers.CharField(max_length=MAX_REASON_LENGTH, help_text="Recorded in the audit log.")
