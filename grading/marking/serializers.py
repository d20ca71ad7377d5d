"""Serializers for reports, marks and mark imports."""

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from grading.common.serializers import (
    GradeFilePreviewSerializer,
    GradeFileSerializer,
    PointsField,
    build_points_input_field,
    build_string_list_field,
)
from grading.marking.services import MAX_FEEDBACK_LENGTH
from grading.marking.versions import NO_REPORT_ID


class MarksFileSerializer(GradeFileSerializer):
    dry_run = OptionalBooleanField(default=False)
    previewed = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="The `fingerprint` of a dry run. The response is 409 if the result would differ.",
    )


class MarksImportSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    missing = build_string_list_field(help_text="Teams or students for whom the file has no mark.")
    unknown = build_string_list_field(help_text="Rows that match nobody on the roster.")
    teamless = build_string_list_field(
        help_text="Students who are skipped for a team item because they have no team or a disqualified one."
    )
    notes = build_string_list_field()
    preview = GradeFilePreviewSerializer()
    fingerprint = serializers.CharField()


class ReportFileSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    item = serializers.CharField()
    file_name = serializers.CharField()
    size = serializers.IntegerField()
    file_deleted = serializers.BooleanField(help_text="Whether the stored file has been deleted.")
    received_at = serializers.DateTimeField()


class MarkSerializer(serializers.Serializer):
    points = build_points_input_field()
    feedback = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=MAX_FEEDBACK_LENGTH,
        help_text="If omitted, the version's feedback is kept.",
    )
    report_id = serializers.IntegerField(
        required=False,
        min_value=NO_REPORT_ID,
        help_text="The version that you marked, or 0 for none. Defaults to the row's `report`, "
        "or, if staff have downloaded only other versions, to the newest of those.",
    )
    mark_version = serializers.CharField(
        required=False,
        help_text="The value that you last read. The response is 409 if the mark has changed since.",
    )


class RemovedMarkSerializer(serializers.Serializer):
    report_id = serializers.IntegerField(
        required=False,
        min_value=NO_REPORT_ID,
        help_text="The version whose mark to delete. If omitted, the marks of all versions are deleted.",
    )


class ReportVersionSerializer(serializers.Serializer):
    report = ReportFileSerializer(allow_null=True, help_text="Null for a mark that was given without a file.")
    days_late = serializers.IntegerField()
    is_required = serializers.BooleanField(help_text="False once a newer version has replaced it.")
    points = PointsField(allow_null=True)
    feedback = serializers.CharField()
    mark_version = serializers.CharField()


class MarkingSlotSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="The team's id, or the enrolment's id for a student item.")
    name = serializers.CharField()
    students = build_string_list_field(source="student_labels")
    report = ReportFileSerializer(allow_null=True, help_text="The next version to mark, or else the newest.")
    days_late = serializers.IntegerField(
        help_text="The lateness of `report`. The penalty is deducted automatically."
    )
    awaits_mark = serializers.BooleanField(help_text="Whether a required version has no mark.")
    points = PointsField(
        allow_null=True, help_text="The mark of `report`, or the newest mark if it has none."
    )
    feedback = serializers.CharField()
    mark_version = serializers.CharField(source="work.current.mark_version", help_text="Send it with a mark.")
    versions = ReportVersionSerializer(source="work.versions", many=True, help_text="Oldest first.")
