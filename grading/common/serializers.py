"""The serializers and fields that several grading packages share."""

from typing import Any

from rest_framework import serializers

from competition.common.api.serializers import UploadedFileSerializer
from competition.common.encoding_fields import build_encoding_api_field
from grading.lms import MIN_MAXIMUM
from grading.schemes.values import DECIMAL_PLACES, MAX_DIGITS, MAX_POINTS


class PointsField(serializers.DecimalField):
    """Points, parsed as an exact decimal and rendered as a JSON number."""

    def __init__(self, **options: Any) -> None:
        super().__init__(MAX_DIGITS, DECIMAL_PLACES, coerce_to_string=False, **options)

    def to_representation(self, value: Any) -> Any:
        return float(value)


def build_points_input_field(**options: Any) -> PointsField:
    """Return a `PointsField` with the limits of a scheme's points."""
    return PointsField(min_value=0, max_value=MAX_POINTS, **options)


def build_string_list_field(**options: Any) -> serializers.ListField:
    """Return a field for a list of strings."""
    return serializers.ListField(child=serializers.CharField(), **options)


def build_maximum_field(help_text: str) -> PointsField:
    """Return the optional field for what a column of a grade file is out of."""
    return PointsField(
        min_value=MIN_MAXIMUM, max_value=MAX_POINTS, default=None, allow_null=True, help_text=help_text
    )


class GradeFileSerializer(UploadedFileSerializer):
    column = serializers.CharField(
        default="", allow_blank=True, help_text="An item's name, a column title, or a column number from 1."
    )
    maximum = build_maximum_field("What the column is out of. Required if an LMS export does not state it.")
    encoding = build_encoding_api_field()


class CellChangeSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="The student or team.")
    old = serializers.CharField(help_text="Empty if there was no value.")
    new = serializers.CharField()


class GradeFilePreviewSerializer(serializers.Serializer):
    column = serializers.CharField(help_text="The title of the file's column.")
    maximum = PointsField(help_text="What that column is out of.")
    samples = CellChangeSerializer(many=True, help_text="The first few values.")
    replaced = CellChangeSerializer(many=True, help_text="Every existing value that is replaced.")


class SchemeRuleSerializer(serializers.Serializer):
    title = serializers.CharField(source="part.title")
    points = PointsField(source="part.points")
    bonus = serializers.BooleanField(source="part.bonus")
    words = serializers.CharField(source="text")


class SchemeWordingSerializer(serializers.Serializer):
    rules = SchemeRuleSerializer(many=True)
    terms = build_string_list_field()
