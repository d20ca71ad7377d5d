"""Submissions without a score because scoring failed or the answer key changed, not because of their team."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from competition.models import Competition, Evaluation, EvaluationStatus, Lane, Solution, SubmissionTiming
from competition.models.team_changes import TeamChange


def filter_unsettled_evaluations(competition: Competition, solution: Solution) -> QuerySet[Evaluation]:
    """Return the evaluations that leave a submission without a score under `solution` and are not settled.

    Staff settle one by retrying, waiving or voiding it. A team settles one with a scored on-time submission
    that has the same content, or that was received after the evaluation finished. If the two submissions came
    from different teams, the later one must have been received after those teams merged.
    """
    failed_on_receipt = Q(lane=Lane.UPLOADS, status=EvaluationStatus.FAILED, submission__charged=False)
    failed_on_rescoring = Q(solution=solution, submission__charged=True)
    origin_team = OuterRef("submission__origin_team")
    later_merges = TeamChange.objects.filter(
        Q(moved_team=origin_team) | Q(moved_team=OuterRef(origin_team)),
        created_at__gt=OuterRef("received_at"),
    )
    is_from_same_team = Q(submission__origin_team=origin_team) | ~Exists(later_merges)
    is_resubmission = Q(received_at__gt=OuterRef("finished_at")) & is_from_same_team
    replacements = solution.evaluations.filter(
        Q(submission__sha256=OuterRef("submission__sha256")) | is_resubmission,
        team=OuterRef("team"),
        status=EvaluationStatus.SCORED,
        submission__arrived=SubmissionTiming.ON_TIME,
        submission__voided=False,
    )
    return (
        Evaluation.objects.filter(
            failed_on_receipt | failed_on_rescoring,
            ~Exists(replacements),
            status__in=[EvaluationStatus.FAILED, EvaluationStatus.INVALID],
            team__competition=competition,
            team__disqualified=False,
            submission__voided=False,
            waiver=None,
        )
        .exclude(submission__arrived=SubmissionTiming.PRACTICE)
        .order_by("team__name", "submission")
    )
