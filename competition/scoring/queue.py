"""The order of the scoring queue, and the leases of its rows. Teams take turns.

A team or an uploader has at most one evaluation in progress in a lane, so it occupies at most one worker.
When that one ends, the team's other evaluations move behind everything else that is queued.
"""

import time
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from competition.common.compiled_queries import precompile_query, precompile_update
from competition.common.leases import JobQueue
from competition.common.locking import share_sqlite_commit
from competition.models import Evaluation, EvaluationStatus, Lane

# The lease is short, so that a dead worker's evaluation is retried soon. A live worker keeps renewing it.
evaluation_queue = JobQueue(Evaluation, EvaluationStatus.SCORING)


def claim_evaluation(lane: str) -> Evaluation | None:
    """Lease and return the evaluation of `lane` whose turn it is, or None if none may start now."""
    while candidates := _list_next_evaluation(lane, timezone.now()):
        with share_sqlite_commit():
            if evaluation_queue.claim(candidates[0]):
                return candidates[0]
    return None


def end_turn(evaluation: Evaluation) -> None:
    """Move the queued uploads of the team of `evaluation`, or else of its uploader, to the back."""
    if evaluation.lane != Lane.UPLOADS:
        return
    if evaluation.team_id:
        _update_queued_of_team(evaluation.team_id, turn=time.time_ns())
    else:
        _update_queued_of_uploader(evaluation.submission.uploader_id, turn=time.time_ns())


@precompile_query
def _list_next_evaluation(lane: str, now: datetime) -> QuerySet[Evaluation]:
    in_progress = Evaluation.objects.filter(
        Q(team=OuterRef("team")) | Q(submission__uploader=OuterRef("submission__uploader")),
        status=EvaluationStatus.SCORING,
        lane=lane,
        lease_until__gt=now,
    )
    queued = Evaluation.objects.filter(~Exists(in_progress), status=EvaluationStatus.QUEUED, lane=lane)
    return queued.select_related("submission", "solution").order_by("turn", "pk")[:1]


@precompile_update
def _update_queued_of_team(team_id: int) -> QuerySet[Evaluation]:
    return filter_queued_uploads().filter(team=team_id)


@precompile_update
def _update_queued_of_uploader(user_id: int) -> QuerySet[Evaluation]:
    return filter_queued_uploads().filter(team=None, submission__uploader=user_id)


def filter_queued_uploads() -> QuerySet[Evaluation]:
    """Return the first evaluations of submissions that no worker has claimed."""
    return Evaluation.objects.filter(status=EvaluationStatus.QUEUED, lane=Lane.UPLOADS)
