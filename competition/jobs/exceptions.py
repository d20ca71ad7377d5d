"""The errors that end a job, and their stored form."""

from typing import TypedDict

from django.conf import settings

from competition.common.exceptions import ServiceError
from competition.models import Job


class StoredError(TypedDict):
    """The value of `Job.error`."""

    status: int
    code: str
    detail: str


class JobFailedError(ServiceError):
    """A job ended with the stored `error`."""

    def __init__(self, error: StoredError) -> None:
        super().__init__(error["code"], error["detail"])
        self.status = error["status"]


class JobPendingError(Exception):
    """`job` is still unfinished, and the page shows its progress instead of waiting."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job


INTERRUPTED = StoredError(
    status=503,
    code="interrupted",
    detail="The server was interrupted. Check whether this took effect, and if not, try again.",
)
WORKERS_UNAVAILABLE = StoredError(
    status=503,
    code="workers_unavailable",
    detail="No worker is running on the server, so nothing was done. Try again, or tell the site's operator.",
)
SECRET_KEY_MISMATCH = StoredError(
    status=503,
    code="workers_unavailable",
    detail="The workers have another HELDOUT_SECRET_KEY than the web server. Tell the site's operator.",
)
CRASHED = StoredError(
    status=500,
    code="server_error",
    detail="The server failed. Its log has the cause. Tell the site's operator.",
)


def describe_timeout(job: Job) -> StoredError:
    """Return the error of a `job` that has exceeded its time limit."""
    detail = f"This took longer than the server's limit of {job.timeout_seconds:,} s. The data is too large."
    return StoredError(status=413, code="too_large", detail=detail)


def describe_memory_exhaustion() -> StoredError:
    """Return the error of a job that has exceeded the memory limit."""
    megabytes = settings.SCORING_MEMORY_BYTES // 2**20
    detail = f"This needs more than the server's limit of {megabytes:,} MB of memory. The data is too large."
    return StoredError(status=413, code="too_large", detail=detail)
