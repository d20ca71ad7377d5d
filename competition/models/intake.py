"""The progress of web processes through the requests that they have received."""

from django.db import models


class IntakeWatermark(models.Model):
    """The heartbeat of one web process, on any machine. See `competition.submissions.intake`."""

    process = models.CharField(max_length=300, primary_key=True)
    completed_before = models.DateTimeField(
        help_text="The process has completed every tracked request that it received before this time."
    )
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.process
