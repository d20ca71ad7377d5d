"""Serializers for invitation emails."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.notifications.serializers import MailFailureSerializer


@extend_schema_serializer(component_name="Mailed")
class InvitationReportSerializer(serializers.Serializer):
    sent = serializers.IntegerField(help_text="Accepted by the mail server.")
    queued = serializers.IntegerField(help_text="Queued for sending in the background.")
    failures = MailFailureSerializer(many=True)


@extend_schema_serializer(component_name="MailRequest")
class InvitationSendSerializer(serializers.Serializer):
    resend = serializers.BooleanField(
        default=False, help_text="Also send the invitations that were already delivered."
    )
