"""The table of worker heartbeats."""

from django.db import models


class Worker(models.Model):
    """A worker process on any machine, with the time of its last heartbeat."""

    name = models.CharField(max_length=300, primary_key=True)
    lane = models.CharField(max_length=10)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
