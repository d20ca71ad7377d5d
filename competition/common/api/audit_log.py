"""The REST API of the audit log."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import CompetitionAPIView, CourseAPIView
from competition.common.audit import list_audit_entries


class AuditEntrySerializer(serializers.Serializer):
    """One staff action: who did what, when and why."""

    id = serializers.IntegerField()
    at = serializers.DateTimeField()
    actor = serializers.CharField(source="actor.email", allow_null=True)
    competition = serializers.CharField(source="competition.slug", allow_null=True)
    action = serializers.CharField()
    summary = serializers.CharField()
    reason = serializers.CharField()


class AuditLogView(CompetitionAPIView):
    """The audit log of a competition."""

    schema_tag = "control"
    serializer_class = AuditEntrySerializer

    @extend_schema(
        summary="List the competition's audit log, newest first", responses=AuditEntrySerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_audit_entries(self.viewer))


class CourseAuditLogView(CourseAPIView):
    """The audit log of a course and of all its competitions."""

    schema_tag = "control"
    serializer_class = AuditEntrySerializer

    @extend_schema(
        summary="List the course's audit log, newest first", responses=AuditEntrySerializer(many=True)
    )
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_page(list_audit_entries(self.viewer))
