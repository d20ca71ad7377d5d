"""Serializers of the data files API."""

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.common.api.serializers import UploadedFileSerializer


class DataFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField(help_text="In bytes.")
    created_at = serializers.DateTimeField()


class NewDataFileSerializer(UploadedFileSerializer):
    replace = OptionalBooleanField(
        required=False,
        help_text="Whether to replace a file of the same name. By default, only a generated file is kept.",
    )
    accept_findings = OptionalBooleanField(
        required=False, help_text="Whether to add it to a published competition despite acceptable errors."
    )
