"""Creating submissions. The Submit page, the API and Kaggle's routes all call `create_submission`."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import cast

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from competition.common import storage
from competition.common.answer_key_cache import get_answer_key
from competition.common.compiled_queries import insert_instance, precompile_query
from competition.common.deadlines import (
    get_submission_window,
    require_lateness_shown,
    require_submission_timing,
)
from competition.common.exceptions import ConflictError, ForbiddenError, PayloadTooLargeError, ServiceError
from competition.common.locking import renew_board_version, write_transaction
from competition.common.permissions import CompetitionViewer
from competition.common.storage import read_uploaded_table, save_with_rollback
from competition.datafiles.selectors import require_data_access
from competition.leaderboard.visibility import is_activity_concealed
from competition.models import Competition, Submission, SubmissionTiming, Team
from competition.scoring.evaluations import queue_submission
from competition.submissions.intake import track_request
from competition.submissions.selectors import list_own_submissions
from competition.teams.quotas import Quota, get_quota
from competition.teams.services import lock_team_for_submission

MAX_DESCRIPTION_LENGTH = cast(int, Submission._meta.get_field("description").max_length)
MAX_IDEMPOTENCY_KEY_LENGTH = cast(int, Submission._meta.get_field("idempotency_key").max_length)
# Large enough that a collision is negligible, and small enough to be exact in JavaScript and spreadsheets.
RANDOM_ID_RANGE = range(10**11, 10**12)


def create_submission(
    viewer: CompetitionViewer,
    upload: File,
    *,
    received_at: datetime,
    description: str = "",
    idempotency_key: str = "",
    key_per_file: bool = False,
    shown_days_late: int | None = None,
) -> Submission:
    """Store `upload` as a submission, and queue it for scoring.

    A repeated call with the same `idempotency_key` and file returns the first submission, which is charged
    once. A different file with that key raises `ConflictError`, or with `key_per_file` creates another
    submission. `shown_days_late` is the lateness that the Submit page showed.

    Raise `ForbiddenError` if the viewer may not submit at `received_at`, and `RateLimitError` if no
    submission is left.
    """
    viewer.require_rules_accepted()
    if len(idempotency_key) > MAX_IDEMPOTENCY_KEY_LENGTH or not idempotency_key.isprintable():
        raise ServiceError(
            "bad_idempotency_key",
            f"An idempotency key must have at most {MAX_IDEMPOTENCY_KEY_LENGTH} printable characters.",
        )
    with track_request(received_at), stage_submission(viewer, upload, received_at) as submission:
        submission.description = description.strip()[:MAX_DESCRIPTION_LENGTH]
        if idempotency_key and key_per_file:
            idempotency_key = hashlib.sha256(f"{idempotency_key} {submission.sha256}".encode()).hexdigest()
        submission.idempotency_key = idempotency_key
        with _lock_submitter(viewer) as team:
            submission.team = team
            saved = _find_by_idempotency_key(submission) or _save_submission(
                viewer, submission, shown_days_late
            )
    if saved is not submission:
        default_storage.delete(submission.file.name)
    return saved


def check_submission_file(viewer: CompetitionViewer, upload: File) -> list[str]:
    """Validate `upload` without scoring or charging it. Return the notes, or raise `InvalidSubmission`."""
    require_data_access(viewer)
    return get_answer_key(viewer.competition.active_solution).check(read_uploaded_table(upload))


def precheck_submission(viewer: CompetitionViewer, size_bytes: int, now: datetime) -> None:
    """Raise the error that a file of `size_bytes` would get at `now`, before it is uploaded.

    Nothing is reserved, and `create_submission` repeats every check.
    """
    _require_allowed_size(viewer.competition, size_bytes)
    viewer.require_rules_accepted()
    if not viewer.is_staff:
        _require_submission_allowed(viewer, viewer.team, now)


def set_missing_description(
    viewer: CompetitionViewer, idempotency_key: str, description: str
) -> Submission | None:
    """Return the viewer's submission with `idempotency_key`, if any. Set `description` unless it has one."""
    submissions = list_own_submissions(viewer).filter(uploader=viewer.user, idempotency_key=idempotency_key)
    submissions.filter(description="").update(description=description[:MAX_DESCRIPTION_LENGTH])
    return submissions.first()


@contextmanager
def stage_submission(viewer: CompetitionViewer, upload: File, received_at: datetime) -> Iterator[Submission]:
    """Store `upload`, and yield an unsaved submission for it. Delete the file if the block raises.

    Raise `PayloadTooLargeError` if `upload` exceeds the competition's size limit.
    """
    _require_allowed_size(viewer.competition, upload.size)
    digest = hashlib.sha256()
    for chunk in upload.chunks():
        digest.update(chunk)
    size, file_name = upload.size, storage.get_upload_name(upload)
    with save_with_rollback(f"submissions/{viewer.competition.pk}", upload) as path:
        yield Submission(
            competition=viewer.competition,
            uploader=viewer.user,
            file=path,
            file_name=file_name,
            size=size,
            sha256=digest.hexdigest(),
            received_at=received_at,
        )


def _require_allowed_size(competition: Competition, size_bytes: int) -> None:
    if size_bytes > (max_bytes := competition.active_solution.max_upload_bytes):
        raise PayloadTooLargeError(max_bytes)


def _require_submission_allowed(
    viewer: CompetitionViewer, team: Team | None, received_at: datetime
) -> tuple[SubmissionTiming, Quota]:
    """Raise unless `team` may submit at `received_at`. Return the submission's timing and the quota."""
    if team and team.disqualified:
        raise ForbiddenError(
            "disqualified", "Your team is disqualified from this competition. Ask the staff."
        )
    timing = require_submission_timing(viewer.competition, team, viewer.user, received_at)
    quota = get_quota(viewer.competition, team, viewer.user, received_at)
    quota.require_remaining()
    return timing, quota


@contextmanager
def _lock_submitter(viewer: CompetitionViewer) -> Iterator[Team | None]:
    """Open a transaction, and lock and yield the viewer's team, or None for a trial submission."""
    if viewer.is_staff:
        # A trial submission has no team, limit or rank, so it locks the competition's row instead.
        with write_transaction():
            renew_board_version(viewer.competition.pk)
            yield None
    else:
        with lock_team_for_submission(viewer) as team:
            yield team


def _save_submission(
    viewer: CompetitionViewer, submission: Submission, shown_days_late: int | None
) -> Submission:
    """Check the deadline and the quota, and save and queue `submission`, inside `_lock_submitter`."""
    if submission.team:
        submission.arrived, quota = _require_submission_allowed(
            viewer, submission.team, submission.received_at
        )
        submission.extra = quota.regular_left == 0
        if submission.arrived == SubmissionTiming.LATE:
            window = get_submission_window(viewer.competition, submission.team, viewer.user)
            days_late = window.count_days_late(submission.received_at)
            require_lateness_shown(viewer.course, days_late, shown_days_late)
    if is_activity_concealed(viewer.competition, submission.received_at):
        # With sequential ids, the gap between two of a team's ids would count other teams' submissions.
        submission.pk = secrets.choice(RANDOM_ID_RANGE)
    insert_instance(submission)
    queue_submission(submission)
    return submission


def _find_by_idempotency_key(submission: Submission) -> Submission | None:
    if not submission.idempotency_key:
        return None
    matches = _list_by_idempotency_key(
        submission.competition_id, submission.uploader_id, submission.idempotency_key
    )
    earlier = next(iter(matches), None)
    if earlier and earlier.sha256 != submission.sha256:
        raise ConflictError(
            "idempotency_key_reused", "That idempotency key was already used for another file."
        )
    return earlier


@precompile_query
def _list_by_idempotency_key(competition_id: int, user_id: int | None, key: str) -> QuerySet[Submission]:
    # The exclusion repeats the condition of the unique index, so that a cached plan can use it.
    with_keys = Submission.objects.exclude(idempotency_key="")
    return with_keys.filter(competition=competition_id, uploader=user_id, idempotency_key=key)
