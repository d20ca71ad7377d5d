"""Serializers for course totals and weights."""

from rest_framework import serializers

from grading.common.serializers import PointsField, build_points_input_field
from grading.gradebook.serializers import GradedStudentSerializer


class CourseTotalSerializer(GradedStudentSerializer):
    percent = PointsField(allow_null=True)
    points = serializers.DictField(child=PointsField(allow_null=True), help_text="By competition slug.")
    late_days_left = serializers.IntegerField()


class CourseWeightsSerializer(serializers.Serializer):
    weights = serializers.DictField(child=build_points_input_field(), help_text="By competition slug.")
