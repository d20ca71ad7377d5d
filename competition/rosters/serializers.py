"""Serializers for roster imports and for confirming a user who joined by course code."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.encoding_fields import build_encoding_api_field
from competition.rosters.diff import DropPolicy
from competition.rosters.groups import WILDCARD
from competition.rosters.headers import MAX_TITLE_LENGTH, ROSTER_FIELD_LABELS
from competition.rosters.rows import PERSON_FIELDS
from competition.rosters.validation import MAX_FIELD_LENGTHS


@extend_schema_serializer(component_name="Confirm")
class EnrolmentConfirmSerializer(serializers.Serializer):
    roster_row_id = serializers.IntegerField(
        required=False,
        allow_null=True,
        help_text="The id of the user's roster row, or null to add a new student. If omitted, the user is "
        "added unless a roster row matches their account.",
    )


class RosterUploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="An LMS export, or any table with an identifying column.")
    dry_run = serializers.BooleanField(default=False, help_text="Return the changes without saving them.")
    drop = serializers.ChoiceField(
        [drop.value for drop in DropPolicy],
        default=DropPolicy.NOBODY.value,
        help_text="Which of the students who are not active in the file to drop: nobody, those marked as "
        "withdrawn, also those in the file's sections, or all of them.",
    )
    team_groups = serializers.ListField(
        child=serializers.CharField(max_length=MAX_FIELD_LENGTHS["group"] + len(WILDCARD)),
        required=False,
        help_text="The groups that are teams, if a student has several. Repeat the field for each. "
        "`Team *` matches every name with that prefix.",
    )
    encoding = build_encoding_api_field()
    has_header = serializers.BooleanField(
        allow_null=True, default=None, help_text="Whether a first row with no recognised title is a header."
    )

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {
            f"{field}_column": serializers.CharField(
                required=False,
                allow_blank=True,
                max_length=MAX_TITLE_LENGTH,
                help_text=f"{label}: the column's title or its number from 1, or blank for none.",
            )
            for field, label in ROSTER_FIELD_LABELS.items()
        }


class RosterPersonSerializer(serializers.Serializer):
    name = serializers.CharField()
    email = serializers.CharField()
    student_number = serializers.CharField()
    username = serializers.CharField()
    lms_id = serializers.CharField()
    section = serializers.CharField()
    group = serializers.CharField()


class RosterListedSerializer(RosterPersonSerializer):
    id = serializers.IntegerField()

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for name in PERSON_FIELDS:
            fields[name].source = f"person.{name}"
        return fields


class RosterEditSerializer(serializers.Serializer):
    field = serializers.CharField()
    old = serializers.CharField()
    new = serializers.CharField()


class RosterUpdateSerializer(RosterListedSerializer):
    edits = RosterEditSerializer(many=True)
    inferred_from = serializers.CharField(help_text="The basis of the match, if no identifier was equal.")


class RosterSkippedSerializer(serializers.Serializer):
    line = serializers.IntegerField()
    text = serializers.CharField()
    reason = serializers.CharField()


class RosterChangesSerializer(serializers.Serializer):
    summary = serializers.CharField()
    added = RosterPersonSerializer(many=True)
    changed = RosterUpdateSerializer(many=True)
    restored = RosterUpdateSerializer(many=True)
    dropped = RosterListedSerializer(many=True)
    missing = RosterListedSerializer(many=True, help_text="Students who are not in the file, and are kept.")
    withdrawn = RosterListedSerializer(
        many=True, help_text="The students in `dropped` and `missing` whom the file marks as withdrawn."
    )
    unchanged = serializers.IntegerField()
    skipped = RosterSkippedSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())
