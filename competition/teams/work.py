"""Predicates on a team's work: its submissions, and the reports and marks that `grading` stores."""

from django.db.models import Q

from competition.common.hooks import Authorship, hooks
from competition.models import EvaluationStatus, Team


def has_team_work(team: Team) -> bool:
    """Return whether `team` has a report, a mark, or a submission that is charged or failed to score."""
    submissions = team.submissions.filter(Q(charged=True) | Q(evaluations__status=EvaluationStatus.FAILED))
    return submissions.exists() or hooks.team_work.has_work(team)


def has_authored_work(authorship: Authorship) -> bool:
    """Return whether `authorship` selects any submission or report."""
    submissions = authorship.team.submissions.filter(**authorship.filters)
    return submissions.exists() or hooks.team_work.has_authored_work(authorship)
