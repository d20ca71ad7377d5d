"""The job that this thread is running, and how far it is."""

from collections.abc import Collection, Iterator
from contextvars import ContextVar

from competition.models import Job

running_job: ContextVar[Job | None] = ContextVar("running_job", default=None)


def report_progress(step: str, share: float | None = None) -> None:
    """Name the `step` that the running job is at, and its finished `share`. Outside a job, do nothing."""
    if job := running_job.get():
        job.step, job.progress = step, share


def track_progress[Item](step: str, items: Collection[Item]) -> Iterator[Item]:
    """Yield `items`, and report the share of them that has been consumed."""
    for index, item in enumerate(items):
        report_progress(step, index / len(items))
        yield item
