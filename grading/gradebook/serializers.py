"""Serializers for grades, overrides and grade releases."""

from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.common.model_fields import MAX_REASON_LENGTH
from grading.common.serializers import PointsField, build_points_input_field, build_string_list_field


class GradeLineSerializer(serializers.Serializer):
    title = serializers.CharField()
    points = PointsField()
    out_of = PointsField(allow_null=True)
    note = serializers.CharField()
    feedback = serializers.CharField()


class GradeSerializer(serializers.Serializer):
    points = PointsField(allow_null=True, help_text="Null for an excused student.")
    out_of = PointsField()
    band = serializers.CharField()
    lines = GradeLineSerializer(
        many=True, help_text="The steps of the calculation, which add up to `points`."
    )
    entry_id = serializers.IntegerField(
        allow_null=True, help_text="The id of the submission that was graded."
    )
    days_late = serializers.IntegerField()
    overridden = serializers.BooleanField()


class GradedStudentSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="student.pk", help_text="The enrolment's id.")
    name = serializers.CharField(source="student.name")
    email = serializers.CharField()
    student_number = serializers.CharField(source="student.student_number")


class GradeRowSerializer(GradedStudentSerializer):
    team = serializers.CharField(allow_null=True)
    points = PointsField(allow_null=True, help_text="Null if the student is excused or has no grade.")
    band = serializers.CharField()
    excused = serializers.BooleanField()


class ExplainedGradeSerializer(GradeRowSerializer):
    grade = GradeSerializer(allow_null=True)


class GradeDifferenceSerializer(serializers.Serializer):
    before = GradeRowSerializer()
    after = GradeRowSerializer()
    causes = build_string_list_field()


class GradeSummarySerializer(serializers.Serializer):
    students = serializers.IntegerField(source="student_count")
    graded = serializers.IntegerField(source="graded_count")
    mean = PointsField(allow_null=True)
    median = PointsField(allow_null=True)
    histogram = serializers.ListField(
        child=serializers.IntegerField(), help_text="The number of grades in each tenth of the full points."
    )


class GradeFindingSerializer(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()
    blocks = serializers.BooleanField(help_text="Whether it prevents the release of grades.")


class GradebookStatusSerializer(serializers.Serializer):
    released_at = serializers.DateTimeField(allow_null=True)
    summary = GradeSummarySerializer()
    findings = GradeFindingSerializer(many=True)
    differences = GradeDifferenceSerializer(many=True, help_text="The changes that need approval.")
    fingerprint = serializers.CharField()


class GradeReleaseSerializer(serializers.Serializer):
    fingerprint = serializers.CharField(
        default="",
        allow_blank=True,
        help_text="The value from GET. The response is 409 if the grades have changed since.",
    )
    enrolment_ids = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="Approve only these students' changes."
    )
    keep_higher = OptionalBooleanField(default=False, help_text="Skip the changes that lower a grade.")


class GradeOverrideSerializer(serializers.Serializer):
    points = build_points_input_field(allow_null=True, help_text="Null excuses the student.")
    reason = serializers.CharField(max_length=MAX_REASON_LENGTH)
