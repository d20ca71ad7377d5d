"""Serializers for scheme presets and previews."""

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from grading.common.serializers import SchemeWordingSerializer, build_string_list_field
from grading.gradebook.serializers import GradeDifferenceSerializer, GradeSummarySerializer
from grading.saved_schemes.serialization import serialize_scheme
from grading.schemes import Scheme


@extend_schema_field(Scheme)  # type: ignore[arg-type]
class SchemeField(serializers.Field):
    """A `Scheme`, rendered as the JSON that the scheme route accepts."""

    def to_representation(self, scheme: Scheme) -> object:
        return serialize_scheme(scheme)


class SchemePresetSerializer(serializers.Serializer):
    name = serializers.CharField()
    title = serializers.CharField()
    modelled_on = serializers.CharField()
    scheme = SchemeField()


class SchemePreviewSerializer(serializers.Serializer):
    wording = SchemeWordingSerializer()
    cautions = build_string_list_field(
        help_text="Marks, files and overrides that the scheme would stop counting or read on another scale."
    )
    before = GradeSummarySerializer()
    after = GradeSummarySerializer()
    changes = GradeDifferenceSerializer(many=True)
