"""Files that are part of a job's result, and are deleted with it."""

from typing import NamedTuple

from django.core.files.base import ContentFile

from competition.common.storage import journal_directory, save_with_rollback
from competition.jobs.progress import running_job


class JobFile(NamedTuple):
    """A file in the directory of a job."""

    path: str
    size: int


def save_job_file(content: bytes) -> JobFile:
    """Store `content` in the directory of the running job."""
    job = running_job.get()
    assert job, "Only a job can save such a file."
    with journal_directory.set(None), save_with_rollback(job.directory, ContentFile(content)) as path:
        return JobFile(path, len(content))
