"""The site's health. It is read from the database, so any web process reports on all machines."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import Count, Min
from django.utils import timezone

from competition.common.mail import get_last_delivery_failure
from competition.common.queue import is_celery_enabled, is_redis_available
from competition.common.storage import DurableStorage
from competition.models import Evaluation, EvaluationStatus, Job, Lane
from heldout.models import Worker
from heldout.ops.heartbeats import list_live_workers

LONG_WAIT_SECONDS = 60
LOW_DISK_BYTES = 500 * 2**20
RECENT_PERIOD = timedelta(minutes=15)
MAX_RECENT_EVALUATIONS = 5000


@dataclass(frozen=True)
class LaneStatus:
    """The pending evaluations or jobs, and the live workers of one lane."""

    name: str
    queue_depth: int
    workers: list[Worker]


class HealthStatus:
    """The state of the queue, the workers, the disk and Redis. Each part is read on first use."""

    def __init__(self) -> None:
        self.now = timezone.now()

    @cached_property
    def lanes(self) -> list[LaneStatus]:
        depths = dict(Evaluation.objects.pending().values_list("lane").annotate(Count("pk")))
        depths[Lane.REQUESTS] = Job.objects.unfinished().count()
        workers = list(list_live_workers())
        return [
            LaneStatus(lane, depths.get(lane, 0), [worker for worker in workers if worker.lane == lane])
            for lane in Lane.values
        ]

    @property
    def queue_depth(self) -> int:
        return sum(lane.queue_depth for lane in self.lanes)

    @property
    def live_worker_count(self) -> int:
        return sum(len(lane.workers) for lane in self.lanes)

    @cached_property
    def oldest_wait_seconds(self) -> float:
        """The age of the oldest submission without a result. Rescoring is excluded: no user waits for it."""
        pending = Evaluation.objects.pending().filter(lane=Lane.UPLOADS)
        oldest = pending.aggregate(oldest=Min("received_at"))["oldest"]
        return round(max(0, (self.now - oldest).total_seconds()), 1) if oldest else 0.0

    @cached_property
    def free_bytes(self) -> int | None:
        """The disk space available for files, or None with object storage."""
        return default_storage.get_free_bytes() if isinstance(default_storage, DurableStorage) else None

    @cached_property
    def is_redis_up(self) -> bool | None:
        """Whether Redis responds, or None if it is not configured."""
        return is_redis_available() if is_celery_enabled() else None

    @cached_property
    def _recent_results(self) -> list[tuple[str, float]]:
        """The status and the wait in seconds of each submission that finished within `RECENT_PERIOD`."""
        newest = Evaluation.objects.filter(lane=Lane.UPLOADS).order_by("-pk")[:MAX_RECENT_EVALUATIONS]
        return [
            (status, (finished_at - received_at).total_seconds())
            for status, finished_at, received_at in newest.values_list("status", "finished_at", "received_at")
            if finished_at and finished_at > self.now - RECENT_PERIOD
        ]

    @property
    def recent_status_counts(self) -> dict[str, int]:
        statuses = [status for status, _ in self._recent_results]
        return {
            status.value: statuses.count(status)
            for status in (EvaluationStatus.SCORED, EvaluationStatus.INVALID, EvaluationStatus.FAILED)
        }

    @property
    def recent_waits(self) -> dict[str, float]:
        """The median and the 95th percentile of the seconds from receipt to result."""
        if not self._recent_results:
            return {}
        median, p95 = np.quantile([wait for _, wait in self._recent_results], [0.5, 0.95]).tolist()
        return {"median": median, "p95": p95}

    @cached_property
    def problems(self) -> dict[str, str]:
        """A message for each condition that needs an operator, keyed by a stable code."""
        problems = {
            f"no_{lane.name}_worker": f"No worker is running in the {lane.name} lane."
            for lane in self.lanes
            if not lane.workers
        }
        if self.is_redis_up is False:
            problems["redis_down"] = (
                "Redis does not respond. Submissions are scored with a short delay, and training is paused."
            )
        if self.oldest_wait_seconds > LONG_WAIT_SECONDS:
            problems["long_wait"] = f"A submission has waited over {LONG_WAIT_SECONDS} seconds for its score."
        if self.free_bytes is not None and self.free_bytes < LOW_DISK_BYTES:
            problems["low_disk"] = "The disk is nearly full. Submissions are rejected when it is full."
        if failure := get_last_delivery_failure():
            problems["mail_failing"] = failure.detail
        return problems
