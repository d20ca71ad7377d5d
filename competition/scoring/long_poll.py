"""Long polling: holding a request until its submission has a result, cheaply enough for a whole class."""

import time
from contextlib import suppress
from threading import Lock

from django.db.models import QuerySet

from competition.common.compiled_queries import precompile_query
from competition.common.exceptions import TooManyRequestsError
from competition.common.request_threads import release_connection, release_thread_and_connection
from competition.models import Evaluation, Lane, Submission

# Nearly every file is scored within these delays, during which a request keeps its thread and connection.
INITIAL_POLL_DELAYS_SECONDS = (0.006, 0.003, 0.004, 0.006, 0.01, 0.015, 0.025)
POLL_SECONDS = 0.1
LONG_QUEUE_LENGTH = 8


class PendingSubmissionCache:
    """The ids of the pending submissions, read at most once in `POLL_SECONDS` for all waiting threads."""

    def __init__(self) -> None:
        self._lock, self._read_at = Lock(), 0.0
        self._pending_ids: set[int] = set()

    def is_queue_long(self) -> bool:
        """Return whether a recent read found more than `LONG_QUEUE_LENGTH` pending submissions."""
        return (
            len(self._pending_ids) > LONG_QUEUE_LENGTH and time.monotonic() - self._read_at < 2 * POLL_SECONDS
        )

    def is_pending(self, submission: Submission) -> bool:
        """Return whether `submission` was pending at the last read, reading again first if that is stale."""
        with self._lock:
            if (now := time.monotonic()) - self._read_at >= POLL_SECONDS:
                pending = Evaluation.objects.pending().filter(lane=Lane.UPLOADS)
                self._pending_ids, self._read_at = set(pending.values_list("submission", flat=True)), now
                release_connection()
            return submission.pk in self._pending_ids


_pending_submissions = PendingSubmissionCache()


def wait_until_evaluated(submission: Submission, seconds: float) -> None:
    """Block until the first evaluation of `submission` has finished, or for at most `seconds`."""
    deadline_monotonic = time.monotonic() + seconds

    def sleep_within_deadline(delay: float) -> bool:
        """Sleep for `delay` seconds or until the deadline, and return whether any time remains."""
        remaining = deadline_monotonic - time.monotonic()
        time.sleep(max(0, min(delay, remaining)))
        return remaining > delay

    for delay in () if _pending_submissions.is_queue_long() else INITIAL_POLL_DELAYS_SECONDS:
        if not sleep_within_deadline(delay) or not _filter_pending_evaluation_ids(submission.pk):
            return
    with suppress(TooManyRequestsError), release_thread_and_connection(is_optional=True):
        while sleep_within_deadline(POLL_SECONDS) and _pending_submissions.is_pending(submission):
            pass


@precompile_query
def _filter_pending_evaluation_ids(submission_id: int) -> QuerySet[Evaluation, tuple[int]]:
    return Evaluation.objects.pending().filter(submission=submission_id, lane=Lane.UPLOADS).values_list("pk")
