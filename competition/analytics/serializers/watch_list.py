"""Serializers of the watch-list."""

from rest_framework import serializers

from competition.analytics.watch_list import ConcernReason


class ConcernSerializer(serializers.Serializer):
    code = serializers.CharField(source="reason", help_text=f"One of {', '.join(ConcernReason.values)}.")
    detail = serializers.CharField()


class WatchedStudentSerializer(serializers.Serializer):
    enrolment_id = serializers.IntegerField()
    name = serializers.CharField()
    email = serializers.CharField(allow_blank=True)
    section = serializers.CharField(allow_blank=True)
    team_id = serializers.IntegerField(allow_null=True)
    team = serializers.CharField(allow_null=True)
    concerns = ConcernSerializer(many=True)
