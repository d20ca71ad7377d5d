"""Serializers for grade exports."""

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from grading.common.serializers import (
    GradeFilePreviewSerializer,
    GradeFileSerializer,
    build_maximum_field,
    build_string_list_field,
)
from grading.lms import EXPORT_FORMATS

DRY_RUN_HELP = "Return a preview and the unmatched students instead of the file."


class ExportQuerySerializer(serializers.Serializer):
    lms = serializers.ChoiceField(list(EXPORT_FORMATS), default="csv")
    maximum = build_maximum_field("The grade item's maximum in the LMS. The points are scaled to it.")
    dry_run = OptionalBooleanField(default=False, help_text=DRY_RUN_HELP)


class LmsExportSerializer(GradeFileSerializer):
    dry_run = OptionalBooleanField(default=False, help_text=DRY_RUN_HELP)


class ExportCheckSerializer(serializers.Serializer):
    name = serializers.CharField()
    unmatched = build_string_list_field(help_text="Roster students whose grade is not in the file.")
    unknown = build_string_list_field(help_text="People in your file who are not on the roster.")
    notes = build_string_list_field()
    preview = GradeFilePreviewSerializer()
