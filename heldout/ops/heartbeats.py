"""Worker heartbeats. They are stored in the database, the only service that all machines always share."""

import os
import socket
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from competition.common.leases import RENEWALS_PER_LEASE
from heldout.models import Worker

# Each heartbeat also renews the worker's leases.
HEARTBEAT_SECONDS = settings.LEASE_SECONDS / RENEWALS_PER_LEASE
HEARTBEAT_TIMEOUT = timedelta(seconds=6 * HEARTBEAT_SECONDS)


def record_heartbeat(lane: str) -> None:
    """Record that this process is a live worker of `lane`. A first heartbeat also deletes expired rows."""
    name, now = f"{socket.gethostname()}:{os.getpid()}", timezone.now()
    if not Worker.objects.filter(name=name).update(lane=lane, seen_at=now):
        Worker.objects.filter(seen_at__lt=now - HEARTBEAT_TIMEOUT).delete()
        Worker.objects.create(name=name, lane=lane, seen_at=now)


def list_live_workers() -> QuerySet[Worker]:
    """Return the workers on all machines whose last heartbeat is within `HEARTBEAT_TIMEOUT`."""
    return Worker.objects.filter(seen_at__gte=timezone.now() - HEARTBEAT_TIMEOUT).order_by("-lane", "name")


def get_local_worker_lanes() -> set[str]:
    """Return the lanes that have a live worker on this machine."""
    local_workers = list_live_workers().filter(name__startswith=f"{socket.gethostname()}:")
    return set(local_workers.values_list("lane", flat=True))
