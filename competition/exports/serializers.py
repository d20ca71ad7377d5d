"""Serializers for cloning a competition and importing a bundle."""

from rest_framework import serializers

from competition.common.api.fields import OffsetDateTimeField
from competition.common.model_fields import build_serializer_field
from competition.models import Competition

DEADLINE_HELP_TEXT = "Every other date moves with it, in the course's time zone."


class DraftNamesSerializer(serializers.Serializer):
    slug = build_serializer_field(
        Competition, "slug", required=False, help_text="If omitted, one is generated."
    )
    title = build_serializer_field(Competition, "title", required=False)


class CloneSerializer(DraftNamesSerializer):
    deadline = OffsetDateTimeField(help_text=DEADLINE_HELP_TEXT)
    course = serializers.SlugField(
        required=False, help_text="A course that you teach. By default, the same course."
    )


class BundleImportSerializer(DraftNamesSerializer):
    file = serializers.FileField()
    deadline = OffsetDateTimeField(required=False, help_text=DEADLINE_HELP_TEXT)
