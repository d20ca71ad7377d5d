"""The SMTP client. It sends one email per call, and classifies and describes every failure."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from email.errors import MessageError
from enum import Enum, auto
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPResponseException
from ssl import SSLError
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.core.mail import EmailMessage, mailers
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.encoding import punycode

from competition.common.exceptions import ConflictError

OUTAGE_PAUSE = timedelta(minutes=1)
LAST_FAILURE_CACHE_KEY = "last-mail-failure"
LAST_FAILURE_TTL_SECONDS = 3600
# RFC 5321: the mailbox is unavailable, is not local, or has a name that is not allowed.
MAILBOX_REPLY_CODES = (550, 551, 553)
# RFC 3463's class 5.7, or Exim's wording: the server denies relaying, regardless of the mailbox.
POLICY_REPLY_PATTERN = re.compile(r"\b5\.7\.\d|relay", re.IGNORECASE)
MAX_REPLY_LENGTH = 200


class DeliveryFailureCause(Enum):
    """The cause of a failed delivery. The member names are stored in the cache."""

    ADDRESS = auto()
    """The recipient's address is invalid or unknown, so a retry cannot succeed."""
    MESSAGE = auto()
    """The server rejected this message. It may accept another, or this one later."""
    SERVER = auto()
    """The connection, TLS, authentication or the sender was rejected, which affects every message."""
    TIMEOUT = auto()


class DeliveryError(ConflictError):
    """The mail server did not accept a message."""

    def __init__(self, cause: DeliveryFailureCause, detail: str) -> None:
        super().__init__("mail_failed", detail)
        self.cause = cause


class DeliveryFailure(NamedTuple):
    """A failed delivery, as `get_last_delivery_failure` returns it."""

    cause: DeliveryFailureCause
    detail: str
    failed_at: datetime


def require_mail_server() -> None:
    """Raise `ConflictError` unless the site has a mail server."""
    if not settings.MAIL_IS_SET_UP:
        raise ConflictError("no_mail", "This site cannot send email. Distribute the links yourself.")


def send_email(recipient: str, subject: str, template_name: str, context: Mapping[str, object]) -> None:
    """Render `template_name` and send it to `recipient`. Raise `DeliveryError` if that fails.

    For `OUTAGE_PAUSE` after a timeout it fails immediately, so that an unresponsive server cannot block every
    web thread.
    """
    require_mail_server()
    if (outage := get_mail_outage()) and outage.cause is DeliveryFailureCause.TIMEOUT:
        raise DeliveryError(outage.cause, outage.detail)
    body = render_to_string(template_name, {"site_url": settings.PUBLIC_URL, **context})
    subject = settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(subject.split())
    try:
        # Without SMTPUTF8, a header cannot hold an internationalised domain.
        local_part, _, domain = recipient.rpartition("@")
        _transmit_message(EmailMessage(subject, body, to=[f"{local_part}@{punycode(domain)}"]))
    except (OSError, ValueError, MessageError) as error:
        cause, detail = _classify_error(error)
        if cause is not DeliveryFailureCause.ADDRESS:
            # Stored as a plain tuple, because the cache persists across upgrades.
            cache.set(LAST_FAILURE_CACHE_KEY, (cause.name, detail, timezone.now()), LAST_FAILURE_TTL_SECONDS)
        raise DeliveryError(cause, detail) from error
    clear_last_delivery_failure()


def get_last_delivery_failure() -> DeliveryFailure | None:
    """Return the latest failure of the last hour, or None if a later message was accepted.

    A failure whose cause is `ADDRESS` is not recorded.
    """
    if (stored := cache.get(LAST_FAILURE_CACHE_KEY)) is None:
        return None
    cause_name, detail, failed_at = stored
    return DeliveryFailure(DeliveryFailureCause[cause_name], detail, failed_at)


def get_mail_outage() -> DeliveryFailure | None:
    """Return the last failure if it affects every message and is more recent than `OUTAGE_PAUSE`."""
    failure = get_last_delivery_failure()
    if (
        failure
        and failure.cause is not DeliveryFailureCause.MESSAGE
        and timezone.now() < failure.failed_at + OUTAGE_PAUSE
    ):
        return failure
    return None


def clear_last_delivery_failure() -> None:
    """Delete the recorded failure, which also ends an outage pause."""
    cache.delete(LAST_FAILURE_CACHE_KEY)


def _transmit_message(message: EmailMessage) -> None:
    backend = mailers.default
    try:
        backend.open()
        backend.send_messages([message])
    finally:
        # The reply to QUIT does not change whether the message was accepted.
        with suppress(OSError):
            backend.close()


def _classify_error(error: Exception) -> tuple[DeliveryFailureCause, str]:
    """Return the cause of `error` and a sentence that describes it.

    The order of the cases matters: the errors of smtplib and ssl are subclasses of `OSError`.
    """
    match error:
        case SMTPRecipientsRefused(recipients=recipients):
            ((code, text),) = recipients.values()
            reply = _format_reply(code, text)
            if code in MAILBOX_REPLY_CODES and not POLICY_REPLY_PATTERN.search(reply):
                return DeliveryFailureCause.ADDRESS, f"The mail server rejected the address: {reply}"
            return DeliveryFailureCause.MESSAGE, f"The mail server rejected the recipient: {reply}"
        case SMTPDataError(smtp_code=code, smtp_error=text):
            reply = _format_reply(code, text)
            return DeliveryFailureCause.MESSAGE, f"The mail server rejected the message: {reply}"
        case SMTPResponseException(smtp_code=code, smtp_error=text):
            reply = _format_reply(code, text)
            return DeliveryFailureCause.SERVER, f"The mail server rejected this site: {reply}"
        case _ if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
            return DeliveryFailureCause.TIMEOUT, "The connection to the mail server timed out."
        case SSLError(reason=reason):
            return DeliveryFailureCause.SERVER, f"The TLS handshake with the mail server failed: {reason}"
        case OSError():
            description = error.strerror or error
            return DeliveryFailureCause.SERVER, f"The connection to the mail server failed: {description}"
    return DeliveryFailureCause.ADDRESS, "Email cannot be sent to this address."


def _format_reply(code: int, text: bytes | str) -> str:
    decoded = text.decode(errors="replace") if isinstance(text, bytes) else text
    return " ".join([str(code), *decoded.replace("\0", " ").split()])[:MAX_REPLY_LENGTH]
