"""Selection of the submissions that can give a team's grade when some arrived late.

The selection uses only public scores.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from competition.common.deadlines import SubmissionWindow, get_default_window
from competition.leaderboard.ranking import Ranking, ScoredSubmission
from competition.models import Submission, SubmissionTiming


class LateDay(NamedTuple):
    """A team's submissions up to the end of a day on which one arrived late."""

    days_late: int
    submissions: list[ScoredSubmission]
    finalists: list[ScoredSubmission]


def get_late_submission_ids(submissions: QuerySet[Submission]) -> dict[int, set[int]]:
    """Return the ids of the `submissions` that arrived late, by team id, even if an extension covers them."""
    ids_by_team = defaultdict(set)
    for submission_id, team_id in submissions.filter(arrived=SubmissionTiming.LATE).values_list("pk", "team"):
        ids_by_team[team_id].add(submission_id)
    return dict(ids_by_team)


def list_late_days(
    ranking: Ranking,
    submissions: Sequence[ScoredSubmission],
    late_ids: Collection[int],
    window: SubmissionWindow,
) -> list[LateDay]:
    """Return a `LateDay` for each day on which one of a team's `submissions` arrived late.

    `late_ids` identifies the late ones. A team cannot select those, so the ones with the best public scores
    become finalists in addition to the on-time finalists. This also holds after an extension makes them on
    time, because otherwise the extension could lower the grade.
    """
    default_window = get_default_window(window.competition)
    on_time = [submission for submission in submissions if submission.id not in late_ids]
    day_by_submission = {
        submission: (
            window.count_days_late(submission.received_at),
            default_window.count_days_late(submission.received_at),
        )
        for submission in submissions
        if submission.id in late_ids
    }
    late_days = []
    for day in sorted(set(day_by_submission.values())):
        late = [
            submission for submission, submission_day in day_by_submission.items() if submission_day <= day
        ]
        finalists = ranking.select_finalists(on_time) + ranking.select_finalists(late)
        late_days.append(LateDay(day[0], on_time + late, finalists))
    return late_days
