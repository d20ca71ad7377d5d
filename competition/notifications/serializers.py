"""Serializers for announcements, the deadline reminder and failed emails in the outbox (`SentMail`)."""

from rest_framework import serializers

from competition.common.model_fields import build_serializer_field
from competition.models import Announcement, Reminder


class AnnouncementTextSerializer(serializers.Serializer):
    title = build_serializer_field(Announcement, "title")
    body = build_serializer_field(Announcement, "body")


class NewAnnouncementSerializer(AnnouncementTextSerializer):
    by_mail = serializers.BooleanField(
        default=False, help_text="Also email it to the students on the roster."
    )


class AnnouncementSerializer(AnnouncementTextSerializer):
    id = serializers.IntegerField()
    created_at = serializers.DateTimeField()


class ReminderSerializer(serializers.Serializer):
    hours_before = build_serializer_field(Reminder, "hours_before", required=True)


class MailFailureSerializer(serializers.Serializer):
    course = serializers.CharField(source="enrolment.course.slug")
    enrolment_id = serializers.IntegerField()
    recipient = serializers.CharField()
    kind = serializers.CharField(help_text="Such as `invitation`, `announcement` or `deadline`.")
    error = serializers.CharField()
    will_retry = serializers.BooleanField()


class RequeuedMailSerializer(serializers.Serializer):
    queued = serializers.IntegerField()
