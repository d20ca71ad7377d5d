"""The request that erases a course."""

from rest_framework import serializers

from competition.common.api.serializers import StaffReasonSerializer


class CourseErasureSerializer(StaffReasonSerializer):
    confirmation = serializers.CharField(help_text="The course's slug.")
