"""Decide which emails the outbox (`SentMail`) must send, and build their content.

A topic is a kind and a key, such as "announcement 7". An enrolment gets one email per topic.
"""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from competition.common.dates import format_datetime
from competition.models import Announcement, Enrolment, SentMail
from competition.notifications.reminders import iter_due_reminders, list_competitions_with_future_deadlines

ANNOUNCEMENT_TEMPLATE = "competition/notifications/emails/announcement.txt"
INVITATION_TEMPLATE = "competition/invitations/emails/invitation.txt"
REMINDER_TEMPLATE = "competition/notifications/emails/reminder.txt"


class EmailContent(NamedTuple):
    """The arguments of `send_email` that follow the recipient."""

    subject: str
    template_name: str
    context: Mapping[str, object]


ReminderContents = dict[tuple[int | None, int, str], EmailContent]
"""Keyed by the competition id, the enrolment id and the topic."""


def get_invitation_topic(enrolment: Enrolment) -> str:
    """Return a topic that contains the invitation's secret, so that a replaced link is emailed again."""
    return f"invitation {enrolment.invitation}"


def queue_reminders() -> ReminderContents:
    """Queue the reminders that have become due, and return the content of all that are due."""
    now = timezone.now()
    contents: ReminderContents = {}
    for competition in list_competitions_with_future_deadlines(now):
        for student, deadline, has_submission in iter_due_reminders(competition, now):
            if student.contact_email:
                due_text = format_datetime(deadline, competition.course.zone)
                context = {"competition": competition, "deadline": due_text, "has_submission": has_submission}
                # A changed deadline is a new topic, and gets its own reminder.
                key = (competition.pk, student.pk, f"deadline {deadline.isoformat()}")
                contents[key] = EmailContent(
                    f"{competition} is due on {due_text}", REMINDER_TEMPLATE, context
                )
    existing = SentMail.objects.filter(competition__in={key[0] for key in contents})
    missing = contents.keys() - set(existing.values_list("competition", "enrolment", "topic"))
    SentMail.objects.bulk_create(
        [
            SentMail(competition_id=competition_id, enrolment_id=enrolment_id, topic=topic)
            for competition_id, enrolment_id, topic in sorted(missing)
        ],
        ignore_conflicts=True,
    )
    return contents


def queue_announcements() -> None:
    """Queue each announcement that is marked `to_mail` for the roster, once its competition is published."""
    unsent = Announcement.objects.filter(to_mail=True).exclude(competition__published_at=None)
    for announcement in unsent.select_related("competition__course").order_by("pk"):
        competition, topic = announcement.competition, f"announcement {announcement.pk}"
        with transaction.atomic():
            roster = competition.course.enrolments.roster().select_related("user")
            SentMail.objects.bulk_create(
                [
                    SentMail(competition=competition, enrolment=student, topic=topic)
                    for student in roster
                    if student.contact_email
                ],
                ignore_conflicts=True,
            )
            unsent.filter(pk=announcement.pk).update(to_mail=False)


def get_email_content(email: SentMail, reminder_contents: ReminderContents) -> EmailContent | None:
    """Return the content of `email`, or None if it is obsolete, as after a used link or a moved deadline."""
    enrolment, competition = email.enrolment, email.competition
    if enrolment.dropped or not email.recipient:
        return None
    if competition is None:
        if enrolment.user_id or email.topic != get_invitation_topic(enrolment):
            return None
        context: dict[str, object] = {
            "course": enrolment.course,
            "path": reverse("invitation", args=[enrolment.invitation]),
        }
        return EmailContent(f"Your invitation to {enrolment.course}", INVITATION_TEMPLATE, context)
    if email.kind != "announcement":
        return reminder_contents.get((competition.pk, enrolment.pk, email.topic))
    announcement = competition.announcements.filter(pk=email.topic.split()[1]).first()
    if announcement is None or competition.published_at is None:
        return None
    context = {"competition": competition, "announcement": announcement}
    return EmailContent(f"{competition}: {announcement}", ANNOUNCEMENT_TEMPLATE, context)
