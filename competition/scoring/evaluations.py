"""The scoring queue: queue an evaluation, claim it, score it, and save its result exactly once."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db.models import Exists, F, QuerySet
from django.utils import timezone

from competition.common.answer_key_cache import get_answer_key
from competition.common.bulk_inserts import insert_from_query
from competition.common.child_processes import exit_on_timeout
from competition.common.compiled_queries import insert_instance, precompile_query, precompile_update
from competition.common.locking import renew_board_version, share_sqlite_commit, write_transaction
from competition.common.queue import wake_workers
from competition.common.storage import StorageUnavailableError
from competition.models import Competition, Evaluation, EvaluationStatus, Lane, Submission, SubmissionTiming
from competition.scoring.queue import claim_evaluation, end_turn, evaluation_queue, filter_queued_uploads
from competition.scoring.submission_files import prune_invalid_files_on_commit, read_submission_file
from mlcore import InvalidSubmission

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
BUSY_POLL_SECONDS = 0.03
SCORING_FAILED_PROBLEM = {
    "code": "scoring_failed",
    "message": (
        "The server could not score this file. It does not count towards your submission limit. "
        "Tell the staff if this happens again."
    ),
}

_leased_evaluations: list[Evaluation] = []


def queue_submission(submission: Submission) -> None:
    """Queue the first evaluation of a new `submission`, against the active solution."""
    solution_id = submission.competition.active_solution.pk
    insert_instance(Evaluation.build_for_submission(submission, solution_id=solution_id, turn=time.time_ns()))
    wake_workers(Lane.UPLOADS)


def queue_missing_evaluations(submissions: QuerySet[Submission], solution_id: int) -> None:
    """Queue a background evaluation for each of the charged `submissions` that has none for `solution_id`."""
    unevaluated = submissions.filter(charged=True).exclude(evaluations__solution=solution_id)
    copied = {"submission": F("pk"), "team": F("team"), "received_at": F("received_at")}
    if insert_from_query(Evaluation, unevaluated, solution=solution_id, lane=Lane.BACKGROUND, **copied):
        wake_workers(Lane.BACKGROUND)


def run_next_evaluation(lane: str) -> bool:
    """Claim, score and finish the next evaluation of `lane`. Return False if there is none."""
    evaluation = claim_evaluation(lane)
    if evaluation and (result := _attempt_evaluation(evaluation)):
        finish_evaluation(evaluation, **result)
    return evaluation is not None


def run_upload_evaluations() -> bool:
    """Claim, score and finish uploads until none may start. Return False if there was none.

    A worker that has found several files polls after `BUSY_POLL_SECONDS` for more, which costs far less than
    being woken for each. A single file never waits for that.
    """
    evaluation_count = 0
    evaluation = claim_evaluation(Lane.UPLOADS)
    while evaluation:
        evaluation_count += 1
        result = _attempt_evaluation(evaluation)
        with share_sqlite_commit():
            if result:
                finish_evaluation(evaluation, **result)
            evaluation = claim_evaluation(Lane.UPLOADS)
        if evaluation is None and evaluation_count > 1:
            time.sleep(BUSY_POLL_SECONDS)
            evaluation = claim_evaluation(Lane.UPLOADS)
    return evaluation_count > 0


def _attempt_evaluation(evaluation: Evaluation) -> dict[str, Any] | None:
    """Return the result of the claimed `evaluation`, computed under the time limit.

    After an unexpected error, return None and let the lease expire, so that a sweep requeues it.
    """
    try:
        with _keep_lease(evaluation), exit_on_timeout(settings.SCORING_SECONDS):
            result = score_evaluation(evaluation)
    except StorageUnavailableError:
        # The file did not cause this, so the attempt is not counted and retries outlast any outage.
        logger.exception("Evaluation %s waits for the file storage", evaluation.pk)
        evaluation_queue.get_lease(evaluation).expire(attempt=evaluation.attempt - 1)
    except Exception:
        # The exception's message may quote a hidden label, so it goes only to the log.
        logger.exception("Attempt %s at evaluation %s failed", evaluation.attempt, evaluation.pk)
        evaluation_queue.get_lease(evaluation).expire()
    else:
        logger.info("Evaluation %s is %s", evaluation.pk, result["status"])
        return result
    return None


def score_evaluation(evaluation: Evaluation) -> dict[str, Any]:
    """Score the submission of `evaluation`, and return the result as field values. Nothing is saved."""
    answer_key = get_answer_key(evaluation.solution)
    try:
        result = answer_key.score(read_submission_file(evaluation.submission))
    except InvalidSubmission as error:
        problems = [asdict(problem) for problem in error.problems]
        return {"status": EvaluationStatus.INVALID, "problems": problems}
    return {
        "status": EvaluationStatus.SCORED,
        "public_score": result.public,
        "private_score": result.private,
        "other_scores": result.others,
        "notes": result.notes,
    }


@write_transaction()
def finish_evaluation(evaluation: Evaluation, *, status: str, **result: Any) -> None:
    """Save `status` and the field values in `result`, unless the lease of `evaluation` was lost.

    A submission whose first evaluation gives no score is no longer charged to its team's quota.
    """
    submission = evaluation.submission
    is_ranked = submission.arrived != SubmissionTiming.PRACTICE
    # Most results need no follow-up. One conditional update establishes that, and saves two queries.
    is_settled = (
        is_ranked
        and status == EvaluationStatus.SCORED
        and evaluation.team_id is not None
        and _update_settled_competition(
            submission.competition_id, evaluation.solution_id, evaluation.team_id, board_version=uuid4()
        )
    )
    if is_ranked and not is_settled:
        renew_board_version(submission.competition_id)
    lease = evaluation_queue.get_lease(evaluation)
    is_saved = lease.release(status=status, finished_at=timezone.now(), **result)
    if is_settled or not is_saved or evaluation.lane != Lane.UPLOADS:
        return
    end_turn(evaluation)
    if status != EvaluationStatus.SCORED:
        Submission.objects.filter(pk=submission.pk).update(charged=False)
        prune_invalid_files_on_commit(submission)
        return
    # The answer key may have been corrected since the submission was received.
    for solution_id in _list_solution_ids(submission.competition_id)[0]:
        if solution_id not in (None, evaluation.solution_id):
            queue_missing_evaluations(Submission.objects.filter(pk=submission.pk), solution_id)


@precompile_update
def _update_settled_competition(competition_id: int, solution_id: int, team_id: int) -> QuerySet[Competition]:
    """Match the competition if `solution_id` needs no rescoring and the team has no queued upload."""
    has_queued_uploads = Exists(filter_queued_uploads().filter(team=team_id))
    return Competition.objects.filter(
        ~has_queued_uploads, pk=competition_id, solution=solution_id, next_solution=None
    )


@precompile_query
def _list_solution_ids(competition_id: int) -> QuerySet[Competition, tuple[int, int | None]]:
    return Competition.objects.filter(pk=competition_id).order_by().values_list("solution", "next_solution")


def renew_evaluation_leases() -> None:
    """Renew the leases of the evaluations that this process is scoring. The heartbeat thread calls this."""
    for evaluation in list(_leased_evaluations):
        evaluation_queue.get_lease(evaluation).renew()


def requeue_expired_evaluations() -> None:
    """Queue each evaluation with an expired lease again, or mark it as failed after `MAX_ATTEMPTS`."""
    for evaluation in evaluation_queue.filter_expired().select_related("submission"):
        if evaluation.attempt < MAX_ATTEMPTS:
            evaluation_queue.get_lease(evaluation).release(status=EvaluationStatus.QUEUED)
            end_turn(evaluation)
        else:
            finish_evaluation(evaluation, status=EvaluationStatus.FAILED, problems=[SCORING_FAILED_PROBLEM])


@contextmanager
def _keep_lease(evaluation: Evaluation) -> Iterator[None]:
    """Have `renew_evaluation_leases` renew the lease of `evaluation` until the block exits."""
    _leased_evaluations.append(evaluation)
    try:
        yield
    finally:
        _leased_evaluations.remove(evaluation)
