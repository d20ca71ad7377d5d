"""Settling the submissions whose missing score blocks the release of grades."""

from collections.abc import Collection

from django.db.models import QuerySet, TextChoices

from competition.common.audit import record_audit_entry, require_reason
from competition.common.exceptions import ConflictError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.models import Evaluation, EvaluationStatus
from competition.models.corrections import ScoreWaiver
from competition.scoring.unscored import filter_unsettled_evaluations
from competition.submissions.moderation import requeue_failed_submissions
from mlcore.formatting import format_count, format_list


class SettlementAction(TextChoices):
    """How to settle a missing score."""

    RETRY = "retry"
    WAIVE = "waive"


def list_unsettled_evaluations(viewer: CompetitionViewer) -> QuerySet[Evaluation]:
    """Return the evaluations under the active answer key that staff must settle."""
    viewer.require_staff()
    evaluations = filter_unsettled_evaluations(viewer.competition, viewer.competition.active_solution)
    return evaluations.select_related("team", "submission")


def settle_submissions(
    viewer: CompetitionViewer, action: str, submission_ids: Collection[int], reason: str
) -> list[int]:
    """Apply `action` to the unsettled submissions among `submission_ids`, and return their ids.

    `RETRY` requeues those that failed and still have a file, and `WAIVE` grades their teams without them.
    Raise `ConflictError` if `action` applies to none of them.
    """
    viewer.require_instructor()
    require_reason(reason)
    with lock_competition(viewer.competition):
        candidates, requested_ids = list_unsettled_evaluations(viewer), set(submission_ids)
        if action == SettlementAction.RETRY:
            candidates = candidates.filter(status=EvaluationStatus.FAILED).exclude(submission__file="")
        rows = candidates.order_by("submission").values_list("submission", "pk")
        evaluation_ids = {submission_id: pk for submission_id, pk in rows if submission_id in requested_ids}
        if not (settled_ids := list(evaluation_ids)):
            raise ConflictError(
                "nothing_to_settle", f"None of these submissions has a missing score to {action}."
            )
        ids_text = format_list(settled_ids, limit=len(settled_ids))
        subject = f"{format_count(len(settled_ids), 'submission')}: {ids_text}"
        if action == SettlementAction.RETRY:
            requeue_failed_submissions(settled_ids)
            summary = f"Retried {subject}"
        else:
            ScoreWaiver.objects.bulk_create(ScoreWaiver(evaluation_id=pk) for pk in evaluation_ids.values())
            summary = f"Waived the missing score of {subject}"
        record_audit_entry(viewer, "submission", summary, reason)
    return settled_ids
