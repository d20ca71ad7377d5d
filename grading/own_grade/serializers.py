"""Serializers for a student's own grade and lateness."""

from rest_framework import serializers

from grading.common.serializers import PointsField, SchemeWordingSerializer
from grading.gradebook.serializers import GradeSerializer
from grading.marking.serializers import ReportFileSerializer


class HandInSerializer(serializers.Serializer):
    key = serializers.CharField(source="item.key")
    title = serializers.CharField(source="item.title")
    due = serializers.DateTimeField()
    closes_at = serializers.DateTimeField()
    is_open = serializers.BooleanField()
    is_overdue = serializers.BooleanField(help_text="Whether a report submitted now is late.")
    report = ReportFileSerializer(allow_null=True)
    days_late = serializers.IntegerField(help_text="The lateness of `report`.")


class OwnGradeSerializer(serializers.Serializer):
    on_roster = serializers.BooleanField()
    grade = GradeSerializer(allow_null=True, help_text="Null until grades are released.")
    released_at = serializers.DateTimeField(allow_null=True)
    wording = SchemeWordingSerializer(source="description")
    hand_ins = HandInSerializer(source="report_statuses", many=True)
    late_days_left = serializers.IntegerField()


class MemberCostSerializer(serializers.Serializer):
    name = serializers.CharField()
    percent = PointsField(help_text="The penalty after the member's free late days.")
    free_days_spent = serializers.IntegerField(
        help_text="In addition to those already used in this competition."
    )


class LateCostSerializer(serializers.Serializer):
    days_late = serializers.IntegerField()
    members = MemberCostSerializer(many=True)


class DueDateSerializer(serializers.Serializer):
    extends = serializers.CharField(help_text="`item:KEY` or `checkpoint:KEY`.")
    title = serializers.CharField()
    due = serializers.DateTimeField(help_text="Including any extension.")
    closes_at = serializers.DateTimeField()


class OwnLatenessSerializer(serializers.Serializer):
    due_dates = DueDateSerializer(many=True)
    final_entry_ids = serializers.ListField(
        child=serializers.IntegerField(), help_text="The on-time submissions that give your team's rank."
    )
    counting_ids = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="The submissions that can give your grade. Once grades are released, the one that did.",
    )
    submission_cost = LateCostSerializer(
        allow_null=True, help_text="Null unless a submission made now is late."
    )
    report_costs = serializers.DictField(
        child=LateCostSerializer(),
        help_text="By item key, for the items where a report submitted now is late.",
    )
