"""A team's selection of the final submissions, which count on the private leaderboard."""

from datetime import datetime

from django.utils import timezone

from competition.common.deadlines import get_viewer_window
from competition.common.exceptions import ConflictError, ForbiddenError, RoleRequiredError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.leaderboard.ranking import ScoredSubmission
from competition.leaderboard.standings import get_standings
from competition.models import Submission
from competition.submissions.selectors import get_submission
from competition.teams.memberships import lock_team


def set_final_selection(
    viewer: CompetitionViewer, submission_id: int, is_selected: bool, *, received_at: datetime | None = None
) -> Submission:
    """Select a submission as final, or deselect it. The deadline applies to `received_at`, by default now.

    Raise `ForbiddenError` after the deadline, and `ConflictError` if the submission is not eligible or the
    team has reached its limit.
    """
    received_at = received_at or timezone.now()
    with lock_competition(viewer.competition):
        submission = get_submission(viewer, submission_id)
        if viewer.is_staff or submission.team is None:
            raise RoleRequiredError("not_your_team", "Only a team's members select its final submissions.")
        if not can_change_final_selection(viewer, received_at):
            raise ForbiddenError("closed", "Final submissions cannot be changed after the deadline.")
        lock_team(submission.team)
        if is_selected:
            _require_selectable(viewer, submission)
        submission.picked = is_selected
        submission.save(update_fields=["picked"])
    return submission


def can_change_final_selection(viewer: CompetitionViewer, received_at: datetime | None = None) -> bool:
    """Return whether a selection that is received at `received_at`, by default now, is in time."""
    is_in_time = (received_at or timezone.now()) <= get_viewer_window(viewer).on_time_until
    return viewer.competition.released_at is None and is_in_time


def get_final_submission_ids(viewer: CompetitionViewer) -> set[int]:
    """Return the ids of the submissions that would be final now. They reveal nothing of private scores."""
    ranking = get_standings(viewer.competition).ranking
    return {submission.id for submission in ranking.select_finalists(list_selectable_submissions(viewer))}


def list_selectable_submissions(viewer: CompetitionViewer) -> list[ScoredSubmission]:
    """Return the scored, on-time submissions of the viewer's team."""
    if viewer.team is None:
        return []
    submissions_by_team = get_standings(viewer.competition).get_submissions_by_team(team_id=viewer.team.pk)
    return submissions_by_team.get(viewer.team.pk, [])


def _require_selectable(viewer: CompetitionViewer, submission: Submission) -> None:
    candidates, limit = list_selectable_submissions(viewer), viewer.competition.final_picks
    if submission.pk not in {candidate.id for candidate in candidates}:
        raise ConflictError("not_pickable", "Only a scored, on-time submission can be selected as final.")
    if sum(candidate.picked for candidate in candidates if candidate.id != submission.pk) >= limit:
        raise ConflictError(
            "too_many_picks", f"You can select at most {limit}. Deselect another submission first."
        )
