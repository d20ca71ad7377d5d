"""Reading and deleting the stored files of submissions. A submission outlives its file: `file` is then "".

Only a submission that cannot earn a rank or points ever loses its file.
"""

from functools import partial
from itertools import accumulate

from django.db import transaction

from competition.common import storage
from competition.models import EvaluationStatus, Lane, Submission
from mlcore import InvalidSubmission

MAX_INVALID_FILES = 100
MAX_INVALID_BYTES = 100 * 2**20


def read_submission_file(submission: Submission) -> bytes:
    """Return the content of the file of `submission`. Raise `InvalidSubmission` if it has been deleted."""
    if not submission.file:
        raise InvalidSubmission.from_problem(
            "file_deleted", "The file has been deleted, so it cannot be scored again."
        )
    return storage.read_stored_file(submission.file.name)


def remove_submission_file(submission: Submission) -> None:
    """Clear `submission.file`, and delete the stored file after the commit."""
    file_name, submission.file = submission.file.name, ""
    Submission.objects.filter(pk=submission.pk).update(file="")
    storage.delete_files_on_commit([file_name])


def prune_invalid_files_on_commit(submission: Submission) -> None:
    """After the commit, delete the oldest invalid files of the uploader of `submission`.

    The newest file is always kept, and earlier ones while they total at most `MAX_INVALID_FILES` and
    `MAX_INVALID_BYTES`. The limits apply to the account, so a team change does not reset them.
    """
    if submission.uploader_id:
        transaction.on_commit(partial(_prune_invalid_files, submission.uploader_id), robust=True)


def _prune_invalid_files(user_id: int) -> None:
    invalid_submissions = list(
        Submission.objects.filter(
            uploader=user_id,
            charged=False,
            baseline=None,
            evaluations__lane=Lane.UPLOADS,
            evaluations__status=EvaluationStatus.INVALID,
        )
        .exclude(file="")
        .order_by("-received_at", "-pk")
        .only("file", "size")
    )
    running_sizes = accumulate(submission.size for submission in invalid_submissions)
    fitting_count = sum(size <= MAX_INVALID_BYTES for size in running_sizes)
    # Each update commits alone and locks one row, so it cannot deadlock with a team change.
    for submission in invalid_submissions[max(1, min(fitting_count, MAX_INVALID_FILES)) :]:
        remove_submission_file(submission)
