"""Queries for submissions and their results, restricted to what a viewer may see."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery

from competition.common.compiled_queries import precompile_query
from competition.common.deadlines import SubmissionWindow, get_default_window, get_extended_windows
from competition.common.exceptions import NotFoundError
from competition.common.permissions import CompetitionViewer
from competition.leaderboard.visibility import ScoreVisibility, get_score_visibility
from competition.models import Competition, Evaluation, EvaluationStatus, Lane, Submission, SubmissionTiming
from competition.models.submissions import PENDING_STATUSES
from competition.scoring.long_poll import wait_until_evaluated

MAX_WAIT_SECONDS = 60


@dataclass(frozen=True)
class SubmissionResult:
    """All that pages and the API may show of a submission. The API returns these fields as they are."""

    id: int
    team_id: int | None
    team: str | None
    uploader: str | None
    file_name: str
    size: int
    file_deleted: bool
    description: str
    received_at: datetime
    timing: str
    picked: bool
    voided: bool
    status: str
    public_score: float | None
    private_score: float | None
    other_scores: dict[str, dict[str, float | None]]
    problems: list[dict[str, str]]
    notes: list[str]

    @property
    def is_pending(self) -> bool:
        return self.status in PENDING_STATUSES


def list_visible_submissions(viewer: CompetitionViewer) -> QuerySet[Submission]:
    """Return every submission for staff, and otherwise those of the viewer's team, newest first."""
    return (
        _order_newest_first(viewer.competition.submissions.all())
        if viewer.is_staff
        else list_own_submissions(viewer)
    )


def list_own_submissions(viewer: CompetitionViewer) -> QuerySet[Submission]:
    """Return the submissions of the viewer's team, or a staff member's trial submissions, newest first."""
    if viewer.is_staff:
        return _order_newest_first(
            viewer.competition.submissions.filter(team=None, baseline=None, uploader=viewer.user)
        )
    return _order_newest_first(viewer.team.submissions.all() if viewer.team else Submission.objects.none())


def get_submission(viewer: CompetitionViewer, submission_id: int) -> Submission:
    """Return the submission with `submission_id`. Raise `NotFoundError` unless `viewer` may see it."""
    if submission := list_visible_submissions(viewer).filter(pk=submission_id).first():
        return submission
    raise NotFoundError("submission")


def list_submissions_for_staff(viewer: CompetitionViewer) -> QuerySet[Submission]:
    """Return every submission except those of baselines. Only staff may list them."""
    viewer.require_staff()
    return list_visible_submissions(viewer).filter(baseline=None)


def build_category_filters(competition: Competition) -> dict[str, Q]:
    """Return the filter for each category of the staff's submission list, by name."""
    evaluations = Evaluation.objects.filter(submission=OuterRef("pk"))
    active_evaluations = evaluations.filter(solution=competition.active_solution)

    def build_status_filter(status: str) -> Q:
        is_rejected = Q(Exists(evaluations.filter(lane=Lane.UPLOADS, status=status)), charged=False)
        return is_rejected | Q(Exists(active_evaluations.filter(status=status)), charged=True)

    return {
        "picked": Q(picked=True),
        "invalid": build_status_filter(EvaluationStatus.INVALID),
        "failed": build_status_filter(EvaluationStatus.FAILED),
        "voided": Q(voided=True),
        "practice": Q(arrived=SubmissionTiming.PRACTICE),
    }


def count_by_category(submissions: QuerySet[Submission], filters: Mapping[str, Q]) -> dict[str, int]:
    """Return how many of `submissions` match each of `filters`, in one query."""
    # The suffix keeps the aggregates' names apart from the model's field names.
    counts = submissions.aggregate(**{f"{name}_count": Count("pk", filter=filters[name]) for name in filters})
    return {name: counts[f"{name}_count"] for name in filters}


def add_score_aliases(submissions: QuerySet[Submission], competition: Competition) -> QuerySet[Submission]:
    """Add the aliases `public` and `private` for the scores under the active answer key."""
    evaluations = competition.active_solution.evaluations.filter(submission=OuterRef("pk"))
    return submissions.alias(
        public=Subquery(evaluations.values("public_score")),
        private=Subquery(evaluations.values("private_score")),
    )


def list_submission_results(
    viewer: CompetitionViewer, submissions: Iterable[Submission]
) -> list[SubmissionResult]:
    """Return the result of each of `submissions`, with the scores that `viewer` may see."""
    submissions, competition = list(submissions), viewer.competition
    evaluations = _get_shown_evaluations(viewer, submissions)
    has_late = any(submission.arrived == SubmissionTiming.LATE for submission in submissions)
    extended_windows = get_extended_windows(competition) if has_late else {}
    default_window, visibility = get_default_window(competition), get_score_visibility(viewer)
    return [
        _build_result(
            submission,
            evaluations[submission.pk],
            extended_windows.get(submission.team_id or 0, default_window),
            visibility,
        )
        for submission in submissions
    ]


def get_submission_result(viewer: CompetitionViewer, submission: Submission) -> SubmissionResult:
    """Return the current result of `submission`, with the scores that `viewer` may see."""
    return list_submission_results(viewer, [submission])[0]


def wait_for_result(
    viewer: CompetitionViewer, submission: Submission, timeout_seconds: float = 0
) -> SubmissionResult:
    """Return the result of `submission` once it is evaluated, or its current state after the timeout.

    `timeout_seconds` is capped at `MAX_WAIT_SECONDS`.
    """
    if timeout_seconds > 0:
        wait_until_evaluated(submission, min(timeout_seconds, MAX_WAIT_SECONDS))
    return get_submission_result(viewer, submission)


def _order_newest_first(submissions: QuerySet[Submission]) -> QuerySet[Submission]:
    return submissions.select_related("team", "uploader").order_by("-received_at", "-pk")


def _get_shown_evaluations(viewer: CompetitionViewer, submissions: list[Submission]) -> dict[int, Evaluation]:
    """Return the evaluation to show for each submission id.

    It is the one under the active answer key. An uncharged submission keeps its first evaluation.
    """
    charged_ids = {submission.pk for submission in submissions if submission.charged}
    shown = {}
    for evaluation in _list_evaluations(submissions):
        is_active = evaluation.solution_id == viewer.competition.solution_id
        if evaluation.submission_id not in shown or (is_active and evaluation.submission_id in charged_ids):
            shown[evaluation.submission_id] = evaluation
    return shown


def _list_evaluations(submissions: list[Submission]) -> Iterable[Evaluation]:
    if len(submissions) == 1:
        return _list_submission_evaluations(submissions[0].pk)
    return Evaluation.objects.filter(submission__in=submissions).order_by("pk")


@precompile_query
def _list_submission_evaluations(submission_id: int) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(submission=submission_id).order_by("pk")


def _build_result(
    submission: Submission, evaluation: Evaluation, window: SubmissionWindow, visibility: ScoreVisibility
) -> SubmissionResult:
    is_within_extension = (
        submission.arrived == SubmissionTiming.LATE and submission.received_at <= window.on_time_until
    )
    return SubmissionResult(
        id=submission.pk,
        team_id=submission.team_id,
        team=submission.team.name if submission.team else None,
        uploader=str(submission.uploader) if submission.uploader else None,
        file_name=submission.file_name,
        size=submission.size,
        file_deleted=not submission.file,
        description=submission.description,
        received_at=submission.received_at,
        timing=SubmissionTiming.ON_TIME if is_within_extension else submission.arrived,
        picked=submission.picked,
        voided=submission.voided,
        status=evaluation.status,
        public_score=visibility.mask_public_score(evaluation.public_score),
        private_score=visibility.mask_private_score(evaluation.private_score),
        other_scores={
            metric: {
                "public": visibility.mask_public_score(public),
                "private": visibility.mask_private_score(private),
            }
            for metric, (public, private) in evaluation.other_scores.items()
        },
        problems=evaluation.problems,
        notes=evaluation.notes,
    )
