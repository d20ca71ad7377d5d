"""The outbox: the queue of invitation, reminder and announcement emails.

Each `SentMail` row is one email, whether queued, sent or failed. A queued email is retried until the mail
server accepts it, rejects its address, or `MAX_ATTEMPTS` is reached.
"""

import logging
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from competition.accounts.selectors import require_operator
from competition.common.mail import (
    DeliveryError,
    DeliveryFailureCause,
    clear_last_delivery_failure,
    get_mail_outage,
    send_email,
)
from competition.common.queue import wake_workers
from competition.models import Lane, SentMail, User
from competition.models.notifications import MailStatus
from competition.notifications.email_topics import (
    EmailContent,
    get_email_content,
    queue_announcements,
    queue_reminders,
)

logger = logging.getLogger(__name__)

BATCH_SIZE = 10
# Longer than `OUTAGE_PAUSE`, so that an email that makes the server hang does not stay first in the queue.
FIRST_RETRY_DELAY = timedelta(minutes=2)
# The delay doubles after each attempt, so the last attempt is 17 hours after the first.
MAX_ATTEMPTS = 10


def send_due_emails() -> bool:
    """Attempt up to `BATCH_SIZE` due emails, as one step of a background worker.

    Return whether any was due. Return False during a mail outage.
    """
    if not settings.MAIL_IS_SET_UP:
        return False
    reminder_contents = queue_reminders()
    queue_announcements()
    due = SentMail.objects.filter(status=MailStatus.QUEUED, next_attempt_at__lte=timezone.now())
    batch = due.select_related("competition__course", "enrolment__course", "enrolment__user")
    emails = list(batch.order_by("attempt_count", "pk")[:BATCH_SIZE])
    for email in emails:
        if get_mail_outage():
            return False
        if content := get_email_content(email, reminder_contents):
            _attempt_delivery(email, content)
        else:
            due.filter(pk=email.pk).delete()
    return bool(emails)


def requeue_emails(emails: QuerySet[SentMail]) -> int:
    """Make `emails` due now, reset their attempt counts and end any outage pause. Return their number."""
    count = emails.update(status=MailStatus.QUEUED, attempt_count=0, next_attempt_at=timezone.now(), error="")
    clear_last_delivery_failure()
    wake_workers(Lane.BACKGROUND)
    return count


def filter_failed_emails(emails: QuerySet[SentMail]) -> QuerySet[SentMail]:
    """Return the `emails` whose last attempt failed, newest first."""
    return emails.exclude(error="").select_related("enrolment__course", "enrolment__user").order_by("-pk")


def list_failed_emails(operator: User) -> QuerySet[SentMail]:
    """Return the site's failed emails, except those to dropped people and those of used invitations."""
    require_operator(operator)
    emails = SentMail.objects.filter(enrolment__dropped=False)
    return filter_failed_emails(emails.exclude(competition=None, enrolment__user__isnull=False))


def retry_failed_emails(operator: User) -> int:
    """Requeue everything that `list_failed_emails` returns, and return the number of emails."""
    return requeue_emails(list_failed_emails(operator))


def _attempt_delivery(email: SentMail, content: EmailContent) -> None:
    """Claim `email` by scheduling its next attempt, send it, and record the result.

    If the worker dies after the claim, the scheduled attempt recovers the email.
    """
    row = SentMail.objects.filter(pk=email.pk)
    attempt_count = email.attempt_count + 1
    next_attempt_at = timezone.now() + FIRST_RETRY_DELAY * 2 ** min(email.attempt_count, MAX_ATTEMPTS)
    unclaimed = row.filter(status=MailStatus.QUEUED, next_attempt_at=email.next_attempt_at)
    if not unclaimed.update(attempt_count=attempt_count, next_attempt_at=next_attempt_at, error=""):
        return
    try:
        send_email(email.recipient, *content)
    except DeliveryError as error:
        logger.warning("Outbox email %s was not delivered: cause %s", email.pk, error.cause.name)
        is_final = error.cause is DeliveryFailureCause.ADDRESS or attempt_count >= MAX_ATTEMPTS
        row.update(status=MailStatus.FAILED if is_final else MailStatus.QUEUED, error=error.detail)
    else:
        row.update(status=MailStatus.SENT)
