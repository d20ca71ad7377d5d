"""Queries on unused invitations, and on their emails in the outbox (`SentMail`)."""

from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from competition.common.permissions import CourseViewer
from competition.common.spreadsheets import build_csv
from competition.courses.selectors import list_enrolments
from competition.models import Enrolment, SentMail
from competition.models.notifications import MailStatus
from competition.notifications.email_topics import get_invitation_topic
from competition.notifications.outbox import filter_failed_emails
from mlcore.formatting import format_list


class InvitationReport(NamedTuple):
    """The delivery status of a set of invitation emails."""

    sent: int
    queued: int
    """The number of emails that have not been attempted yet."""
    failures: list[SentMail]

    @property
    def summary(self) -> str:
        """The counts and the first failed recipients, as a message for the instructor."""
        if not (self.sent or self.queued or self.failures):
            return "Nothing was sent: every unused invitation with an email address has already been sent."
        sentences = [f"Invitations sent: {self.sent}."]
        if self.queued:
            sentences.append(f"Queued for sending in the background: {self.queued}.")
        if self.failures:
            sentences.append(
                f"Not delivered: {format_list([failure.recipient for failure in self.failures])}."
            )
        return " ".join(sentences)


def get_invitation_path(viewer: CourseViewer, enrolment: Enrolment) -> str | None:
    """Return the URL path of the invitation of `enrolment`, or None if it is used, dropped or hidden.

    A teaching assistant sees only students' invitations: another one would let them gain a higher role.
    """
    can_view = viewer.is_instructor or (viewer.is_staff and enrolment.is_student)
    if can_view and enrolment.user_id is None and not enrolment.dropped:
        return reverse("invitation", args=[enrolment.invitation])
    return None


def export_invitations_csv(viewer: CourseViewer, site_url: str) -> bytes:
    """Return the unused invitations as CSV, for a mail merge. `site_url` is the prefix of each link."""
    rows = [
        [enrolment.name, enrolment.email, enrolment.username, enrolment.student_number, site_url + path]
        for enrolment, path in list_open_invitations(viewer)
    ]
    return build_csv([["Name", "Email", "Username", "Student number", "Link"], *rows])


def get_invitation_report(viewer: CourseViewer) -> InvitationReport:
    """Return the delivery status of the course's unused invitations."""
    viewer.require_instructor()
    return build_invitation_report(filter_open_invitation_emails(viewer))


def filter_open_invitation_emails(viewer: CourseViewer) -> QuerySet[SentMail]:
    """Return the outbox rows of the invitations that are still valid and unused."""
    topics = [get_invitation_topic(enrolment) for enrolment, _ in list_open_invitations(viewer)]
    return SentMail.objects.filter(competition=None, enrolment__course=viewer.course, topic__in=topics)


def build_invitation_report(emails: QuerySet[SentMail]) -> InvitationReport:
    """Return the delivery status of the outbox rows `emails`."""
    counts = emails.aggregate(
        sent=Count("pk", filter=Q(status=MailStatus.SENT)),
        queued=Count("pk", filter=Q(status=MailStatus.QUEUED, error="")),
    )
    return InvitationReport(**counts, failures=list(filter_failed_emails(emails)))


def list_open_invitations(viewer: CourseViewer) -> list[tuple[Enrolment, str]]:
    """Return the enrolment and URL path of each unused invitation that `viewer` may see."""
    return [
        (enrolment, path)
        for enrolment in list_enrolments(viewer)
        if (path := get_invitation_path(viewer, enrolment))
    ]
