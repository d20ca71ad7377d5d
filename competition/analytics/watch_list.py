"""The watch-list: students who may need a reminder or help."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, TextChoices

from competition.common.permissions import CompetitionViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.leaderboard.standings import get_standings
from competition.models import (
    Competition,
    Evaluation,
    EvaluationStatus,
    Lane,
    Role,
    Submission,
    SubmissionTiming,
)
from competition.scoring.unscored import filter_unsettled_evaluations

MIN_CONSECUTIVE_INVALID = 3


class ConcernReason(TextChoices):
    """Why a student is on the watch-list. The values are part of the API."""

    NO_TEAM = "no_team", "No team"
    NO_SUBMISSION = "no_upload", "No submission"
    BELOW_BASELINE = "below_baseline", "Below a required baseline"
    INVALID_FILES = "invalid_files", "Repeated invalid files"
    MISSING_SCORE = "missing_score", "Submission without a score"


class Concern(NamedTuple):
    """One reason for listing a student, with a sentence of detail."""

    reason: ConcernReason
    detail: str


@dataclass(frozen=True)
class WatchedStudent:
    """A student with at least one concern."""

    enrolment_id: int
    name: str
    email: str
    section: str
    team_id: int | None
    team: str | None
    concerns: list[Concern]

    def has_concern(self, reason: str) -> bool:
        return any(concern.reason == reason for concern in self.concerns)


def list_watched_students(viewer: CompetitionViewer) -> list[WatchedStudent]:
    """Return the course's active students who have a concern in the viewer's competition. Staff only."""
    viewer.require_staff()
    competition = viewer.competition
    enrolments = list(viewer.course.enrolments.active().filter(role=Role.STUDENT).select_related("user"))
    teams = get_teams_by_enrolment(competition, enrolments)
    concerns_by_team = _get_concerns_by_team(competition)
    students = []
    for enrolment in enrolments:
        team, user = teams.get(enrolment.pk), enrolment.user
        if team:
            concerns = concerns_by_team[team.id]
        else:
            concerns = [_build_teamless_concern(competition, has_account=bool(user))]
        if concerns:
            students.append(
                WatchedStudent(
                    enrolment_id=enrolment.pk,
                    name=str(enrolment) or str(user),
                    email=enrolment.email or (user.email if user else ""),
                    section=enrolment.section,
                    team_id=team.id if team else None,
                    team=team.name if team else None,
                    concerns=concerns,
                )
            )
    return students


def _build_teamless_concern(competition: Competition, *, has_account: bool) -> Concern:
    # If students work alone, a student's first submission creates their team.
    reason = ConcernReason.NO_TEAM if competition.max_team_size > 1 else ConcernReason.NO_SUBMISSION
    return Concern(reason, "Has not submitted anything." if has_account else "Has no account yet.")


def _get_concerns_by_team(competition: Competition) -> dict[int, list[Concern]]:
    concerns = defaultdict(list)
    counted = competition.active_solution.evaluations.filter(
        team=OuterRef("pk"), submission__charged=True, submission__voided=False
    ).exclude(
        Q(status__in=[EvaluationStatus.FAILED, EvaluationStatus.INVALID])
        | Q(submission__arrived=SubmissionTiming.PRACTICE)
    )
    for team in competition.teams.filter(~Exists(counted)):
        concerns[team.pk].append(
            Concern(ConcernReason.NO_SUBMISSION, "The team has no submission that counts.")
        )
    for find_concerns in (_find_teams_below_baseline, _find_repeated_invalid_files, _find_missing_scores):
        for team_id, concern in find_concerns(competition).items():
            concerns[team_id].append(concern)
    return concerns


def _find_missing_scores(competition: Competition) -> dict[int, Concern]:
    causes: dict[str, str] = {
        EvaluationStatus.FAILED: "The server failed to score",
        EvaluationStatus.INVALID: "The answer key no longer matches",
    }
    rows = filter_unsettled_evaluations(competition, competition.active_solution).values_list(
        "team", "submission", "status"
    )
    return {
        team_id: Concern(ConcernReason.MISSING_SCORE, f"{causes[status]} submission {submission_id}.")
        for team_id, submission_id, status in rows
    }


def _find_teams_below_baseline(competition: Competition) -> dict[int, Concern]:
    """Compare public scores only, because staff may discuss those with a student."""
    standings, digits = get_standings(competition), competition.score_digits
    required = [
        baseline
        for baseline in standings.list_baseline_scores()
        if baseline.required or standings.is_graded_against(baseline)
    ]
    concerns = {}
    for team_id, best_score in standings.get_best_public_scores().items():
        if baseline := next(
            (baseline for baseline in required if not standings.beats_baseline(best_score, baseline.public)),
            None,
        ):
            detail = (
                f"Best public score {best_score:.{digits}f}; "
                f"“{baseline.name}” has {baseline.public:.{digits}f}."
            )
            concerns[team_id] = Concern(ConcernReason.BELOW_BASELINE, detail)
    return concerns


def _find_repeated_invalid_files(competition: Competition) -> dict[int, Concern]:
    """Find the teams with at least `MIN_CONSECUTIVE_INVALID` invalid files since their last valid one."""
    later_valid = Submission.objects.filter(
        team=OuterRef("team"), charged=True, received_at__gt=OuterRef("submission__received_at")
    )
    invalid = Evaluation.objects.filter(
        ~Exists(later_valid),
        team__competition=competition,
        lane=Lane.UPLOADS,
        status=EvaluationStatus.INVALID,
    )
    messages_by_team = defaultdict(list)
    for team_id, problems in invalid.order_by("submission__received_at").values_list("team", "problems"):
        messages_by_team[team_id].append(problems[0]["message"])
    return {
        team_id: Concern(
            ConcernReason.INVALID_FILES, f"The last {len(messages)} files were invalid. {messages[-1]}"
        )
        for team_id, messages in messages_by_team.items()
        if len(messages) >= MIN_CONSECUTIVE_INVALID
    }
