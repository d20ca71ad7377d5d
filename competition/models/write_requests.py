"""The records with which `competition.common.idempotency` detects repeated writes."""

from django.db import models
from django.utils import timezone


class WriteRequest(models.Model):
    """A write that is running or has just finished, with the response that its repetitions get."""

    key = models.CharField(max_length=64, unique=True, help_text="A digest of what identifies the request.")
    sender = models.CharField(
        max_length=64, db_index=True, help_text="A digest of its account or credentials."
    )
    content_digest = models.CharField(max_length=64)
    response = models.TextField(blank=True, help_text="Encrypted. Empty while the request runs.")
    replay_until = models.DateTimeField(
        null=True, help_text="A repetition received by then gets the response. Null while the request runs."
    )
    expires_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"write request {self.key[:8]}"
