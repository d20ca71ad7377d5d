"""Queries for the state of a competition: its data checks, its activity and whether it can be released."""

from dataclasses import dataclass

from django.db.models import Count, Q
from django.utils import timezone

from competition.baselines.selectors import get_baseline_release_blocker
from competition.common.dates import format_datetime
from competition.common.deadlines import get_longest_window
from competition.common.exceptions import ConflictError
from competition.common.hooks import hooks
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Evaluation
from competition.scoring.answer_keys import get_latest_solution
from competition.scoring.data_checks import review_competition_data
from mlcore.review import Finding


@dataclass(frozen=True)
class ActivityStatistics:
    """The counts on the dashboard. Only `pending_count` includes baselines and trial submissions."""

    student_count: int
    team_count: int
    submission_count: int
    invalid_or_failed_count: int
    pending_count: int


def get_activity_statistics(competition: Competition) -> ActivityStatistics:
    """Count the roster students, teams and submissions of `competition`."""
    submission_counts = competition.submissions.exclude(team=None).aggregate(
        submission_count=Count("pk"), invalid_or_failed_count=Count("pk", filter=Q(charged=False))
    )
    return ActivityStatistics(
        student_count=competition.course.enrolments.roster().count(),
        team_count=competition.teams.active().count(),
        pending_count=competition.active_solution.evaluations.pending().count(),
        **submission_counts,
    )


def list_findings(viewer: CompetitionViewer) -> list[Finding]:
    """Run the data checks on the latest answer key and the data files. Only staff may see the findings."""
    viewer.require_staff()
    return review_competition_data(viewer, get_latest_solution(viewer.competition))


def has_student_work(competition: Competition) -> bool:
    """Return whether `competition` has a team's submission or report, or a mark or grade."""
    return competition.submissions.exclude(team=None).exists() or hooks.grading.has_student_work(competition)


def get_release_blocker(competition: Competition) -> ConflictError | None:
    """Return the error that prevents releasing the results of `competition`, or None."""
    if competition.published_at is None:
        return ConflictError("not_published", "A draft has no results to release.")
    closes_at = get_longest_window(competition).closes_at
    if timezone.now() <= closes_at:
        until = format_datetime(closes_at, competition.course.zone)
        return ConflictError(
            "still_open", f"Submissions can earn credit until {until}. Release the results after that."
        )
    pending = Evaluation.objects.pending().filter(solution=competition.active_solution)
    if competition.next_solution_id or pending.exists():
        return ConflictError("still_scoring", "Some submissions are still being scored. Try again shortly.")
    return get_baseline_release_blocker(competition)
