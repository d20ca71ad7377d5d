"""Voiding, restoring and retrying a submission, and deleting its file. Each needs an instructor's reason."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from competition.common.audit import record_audit_entry, require_reason
from competition.common.deleted_files import require_stored_path
from competition.common.exceptions import ConflictError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.queue import wake_workers
from competition.models import Evaluation, EvaluationStatus, Lane, Submission, SubmissionTiming, Team
from competition.models.corrections import ScoreWaiver
from competition.scoring.submission_files import remove_submission_file
from competition.submissions.selectors import get_submission
from competition.teams.memberships import lock_team


def void_submission(viewer: CompetitionViewer, submission_id: int, reason: str) -> Submission:
    """Exclude a submission from ranks and grades. It stays in the team's history, and stays charged."""
    with _lock_for_moderation(viewer, submission_id, reason) as submission:
        if submission.team is None:
            raise ConflictError("no_team", "Only a team's submission can be voided.")
        if not submission.voided:
            submission.voided = True
            submission.save(update_fields=["voided"])
            record_audit_entry(viewer, "submission", f"Voided {_format_submission(submission)}", reason)
    return submission


def restore_submission(viewer: CompetitionViewer, submission_id: int, reason: str) -> Submission:
    """Reverse `void_submission`. A final submission stays selected unless the team is now at its limit."""
    with _lock_for_moderation(viewer, submission_id, reason) as submission:
        if submission.voided and submission.team:
            require_stored_path(submission.file)
            selected_count = submission.team.submissions.filter(picked=True, voided=False).count()
            submission.voided = False
            submission.picked &= selected_count < viewer.competition.final_picks
            submission.save(update_fields=["voided", "picked"])
            record_audit_entry(viewer, "submission", f"Restored {_format_submission(submission)}", reason)
    return submission


def retry_submission(viewer: CompetitionViewer, submission_id: int, reason: str) -> Submission:
    """Queue the failed evaluations of a submission again. It keeps its time of receipt, and so its timing.

    Raise `ConflictError` if the server did not fail to score it.
    """
    with _lock_for_moderation(viewer, submission_id, reason) as submission:
        failed_evaluations = submission.evaluations.filter(status=EvaluationStatus.FAILED)
        lanes = set(failed_evaluations.values_list("lane", flat=True))
        if not lanes or not (submission.charged or Lane.UPLOADS in lanes):
            raise ConflictError(
                "not_failed", "Only a submission that the server failed to score can be retried."
            )
        require_stored_path(submission.file)
        requeue_failed_submissions([submission.pk])
        submission.charged = True
        record_audit_entry(viewer, "submission", f"Retried {_format_submission(submission)}", reason)
    return submission


def requeue_failed_submissions(submission_ids: Collection[int]) -> None:
    """Queue the failed evaluations of `submission_ids`, and charge them. Hold the competition's lock."""
    submissions = Submission.objects.filter(pk__in=submission_ids)
    teams = Team.objects.filter(pk__in=submissions.values("team")).order_by("pk")
    list(teams.select_for_update(no_key=True).values("pk"))
    failed_evaluations = Evaluation.objects.filter(submission__in=submissions, status=EvaluationStatus.FAILED)
    for lane in set(failed_evaluations.values_list("lane", flat=True)):
        wake_workers(lane)
    ScoreWaiver.objects.filter(evaluation__in=failed_evaluations).delete()
    failed_evaluations.update(status=EvaluationStatus.QUEUED, attempt=0, problems=[], finished_at=None)
    submissions.update(charged=True)


def delete_submission_file(viewer: CompetitionViewer, submission_id: int, reason: str) -> Submission:
    """Delete the file of a submission, unless it is already deleted. No rank or grade changes.

    Raise `ConflictError` if the file is in use. Restoring or retrying the submission afterwards raises
    `FileDeletedError`.
    """
    with _lock_for_moderation(viewer, submission_id, reason) as submission:
        if submission.file:
            if explanation := explain_file_in_use(submission):
                raise ConflictError("file_in_use", explanation)
            remove_submission_file(submission)
            summary = f"Deleted the file of {_format_submission(submission)}"
            record_audit_entry(viewer, "file", summary, reason)
    return submission


def explain_file_in_use(submission: Submission) -> str:
    """Return why the file of `submission` cannot be deleted, or "" if no rank or grade can depend on it."""
    if hasattr(submission, "baseline"):
        return "This file belongs to a baseline. Delete the baseline instead."
    if submission.evaluations.pending().exists():
        return "This file is waiting to be scored. Try again afterwards."
    is_competing = submission.team and submission.arrived != SubmissionTiming.PRACTICE
    if is_competing and submission.charged and not submission.voided:
        return "This submission can earn a rank or points. To delete its file, void it first."
    return ""


@contextmanager
def _lock_for_moderation(viewer: CompetitionViewer, submission_id: int, reason: str) -> Iterator[Submission]:
    viewer.require_instructor()
    require_reason(reason)
    with lock_competition(viewer.competition):
        submission = get_submission(viewer, submission_id)
        if submission.team:
            lock_team(submission.team)
        yield submission


def _format_submission(submission: Submission) -> str:
    return f"{submission} of “{submission.team}”" if submission.team else str(submission)
