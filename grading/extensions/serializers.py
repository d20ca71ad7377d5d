"""Serializers for extensions and their effects."""

from rest_framework import serializers

from competition.common.api.fields import OffsetDateTimeField
from competition.common.model_fields import MAX_REASON_LENGTH, build_serializer_field
from competition.models import Extension
from grading.common.serializers import build_string_list_field

EXTENDS_HELP = (
    "`predictions`, `item:KEY`, `checkpoint:KEY`, or `all` for the predictions and, by the same amount, "
    "the items that are due with or after them."
)


class NewExtensionSerializer(serializers.Serializer):
    team_id = serializers.IntegerField(
        default=None, allow_null=True, help_text="Give either this or `enrolment_id`."
    )
    enrolment_id = serializers.IntegerField(default=None, allow_null=True)
    extends = build_serializer_field(
        Extension,
        "extends",
        default="",
        allow_blank=True,
        help_text=f"{EXTENDS_HELP} Defaults to `all`, or to `predictions` once the results are released.",
    )
    deadline = OffsetDateTimeField()
    reason = serializers.CharField(max_length=MAX_REASON_LENGTH)


class ExtensionSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    team = serializers.CharField(allow_null=True)
    team_id = serializers.IntegerField(allow_null=True)
    student = serializers.CharField(source="enrolment", allow_null=True)
    enrolment_id = serializers.IntegerField(allow_null=True)
    extends = serializers.CharField(help_text=EXTENDS_HELP)
    deadline = serializers.DateTimeField()
    reason = serializers.CharField()


class ExtensionEffectSerializer(serializers.Serializer):
    changes = build_string_list_field(help_text="A sentence for each date, file and grade that would change.")
    is_detrimental = serializers.BooleanField(help_text="Whether a date would move earlier or a grade fall.")
