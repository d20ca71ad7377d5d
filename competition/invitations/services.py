"""Send invitations by email, through the outbox (`SentMail`)."""

import time

from django.db import transaction

from competition.common.audit import record_audit_entry
from competition.common.mail import require_mail_server
from competition.common.permissions import CourseViewer
from competition.common.request_threads import release_thread_and_connection
from competition.invitations.selectors import (
    InvitationReport,
    build_invitation_report,
    filter_open_invitation_emails,
    list_open_invitations,
)
from competition.models import SentMail
from competition.models.notifications import MailStatus
from competition.notifications.email_topics import get_invitation_topic
from competition.notifications.outbox import requeue_emails

# Long enough to deliver the invitations of a small class, so that the response can list the failures.
DELIVERY_WAIT_SECONDS = 3
POLL_INTERVAL_SECONDS = 0.1


def send_invitations(viewer: CourseViewer, *, resend: bool = False) -> InvitationReport:
    """Queue the unused invitations that have not been delivered, or all unused ones if `resend` is set.

    Wait up to `DELIVERY_WAIT_SECONDS` for a worker, and return the status of the emails that were queued.
    Raise `ConflictError` if the site has no mail server.
    """
    viewer.require_instructor()
    require_mail_server()
    with transaction.atomic():
        SentMail.objects.bulk_create(
            [
                SentMail(enrolment=enrolment, topic=get_invitation_topic(enrolment))
                for enrolment, _ in list_open_invitations(viewer)
                if enrolment.email
            ],
            ignore_conflicts=True,
        )
        emails = filter_open_invitation_emails(viewer)
        selected = emails if resend else emails.exclude(status=MailStatus.SENT)
        requested = SentMail.objects.filter(pk__in=list(selected.values_list("pk", flat=True)))
        # A worker may have claimed a queued email that has no error, so it must not become due again.
        requeue_emails(requested.exclude(status=MailStatus.QUEUED, error=""))
        if count := requested.count():
            record_audit_entry(viewer, "people", f"Queued {count} invitation emails")
    deadline = time.monotonic() + DELIVERY_WAIT_SECONDS
    while (report := build_invitation_report(requested)).queued and time.monotonic() < deadline:
        with release_thread_and_connection():
            time.sleep(POLL_INTERVAL_SECONDS)
    return report
