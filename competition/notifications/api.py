"""API views for announcements, reminders, calendar feeds and failed emails."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from competition.common.api.base import BaseAPIView, CompetitionAPIView, CourseAPIView
from competition.common.api.serializers import LinkSerializer
from competition.common.http import get_site_url
from competition.common.permissions import RequiredRole
from competition.notifications.announcements import (
    create_announcement,
    delete_announcement,
    list_announcements,
    update_announcement,
)
from competition.notifications.ical import get_calendar_feed_path, regenerate_calendar_feed
from competition.notifications.outbox import list_failed_emails, retry_failed_emails
from competition.notifications.reminders import get_reminder_hours, set_reminder_hours
from competition.notifications.serializers import (
    AnnouncementSerializer,
    AnnouncementTextSerializer,
    MailFailureSerializer,
    NewAnnouncementSerializer,
    ReminderSerializer,
    RequeuedMailSerializer,
)


class _BaseAnnouncementView(CompetitionAPIView):
    schema_tag = "control"
    serializer_class = AnnouncementSerializer
    read_role, write_role = RequiredRole.ANYONE, RequiredRole.STAFF


class AnnouncementListView(_BaseAnnouncementView):
    @extend_schema(
        summary="List the announcements, newest first", responses=AnnouncementSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_page(list_announcements(self.viewer))

    @extend_schema(
        summary="Post an announcement",
        request=NewAnnouncementSerializer,
        responses={201: AnnouncementSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        return self.respond_with_object(
            create_announcement(self.viewer, **self.validate_body(NewAnnouncementSerializer)), status=201
        )


class AnnouncementDetailView(_BaseAnnouncementView):
    @extend_schema(summary="Edit an announcement", request=AnnouncementTextSerializer)
    def patch(self, request: Request, slug: str, announcement_id: int) -> Response:
        changes = self.validate_body(AnnouncementTextSerializer, partial=True)
        return self.respond_with_object(update_announcement(self.viewer, announcement_id, **changes))

    @extend_schema(summary="Delete an announcement", responses={204: None})
    def delete(self, request: Request, slug: str, announcement_id: int) -> Response:
        delete_announcement(self.viewer, announcement_id)
        return Response(status=204)


class ReminderView(CompetitionAPIView):
    schema_tag = "control"
    serializer_class = ReminderSerializer

    @extend_schema(summary="Get the time of the deadline reminder email")
    def get(self, request: Request, slug: str) -> Response:
        return self.respond_with_object({"hours_before": get_reminder_hours(self.viewer.competition)})

    @extend_schema(summary="Set the time of the deadline reminder email")
    def put(self, request: Request, slug: str) -> Response:
        set_reminder_hours(self.viewer, self.validate_body(ReminderSerializer)["hours_before"])
        return self.get(request, slug)


class CalendarFeedView(CourseAPIView):
    schema_tag = "control"
    serializer_class = LinkSerializer
    read_role = write_role = RequiredRole.ANYONE

    @extend_schema(summary="Get the secret URL of your calendar feed")
    def get(self, request: Request, course: str) -> Response:
        return self.respond_with_object({"link": get_site_url(request) + get_calendar_feed_path(self.viewer)})

    @extend_schema(summary="Replace the URL of your calendar feed", request=None)
    def post(self, request: Request, course: str) -> Response:
        regenerate_calendar_feed(self.viewer)
        return self.get(request, course)


class FailedEmailListView(BaseAPIView):
    schema_tag = "mail"
    serializer_class = MailFailureSerializer

    @extend_schema(
        summary="List the emails that were not delivered (operator only)",
        responses=MailFailureSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        return self.respond_with_page(list_failed_emails(self.user))

    @extend_schema(
        summary="Retry the undelivered emails now (operator only)",
        request=None,
        responses=RequeuedMailSerializer,
    )
    def post(self, request: Request) -> Response:
        return Response({"queued": retry_failed_emails(self.user)})
