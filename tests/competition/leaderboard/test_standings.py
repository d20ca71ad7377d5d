"""`Standings.rank_teams` against a reference implementation that sorts in Python."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import get_standings
from competition.models import Evaluation, Submission, Team
from tests.support.classroom import Classroom

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]

ANSWER_KEY_CSV = "Id,Value,Usage\n0,0,Public\n1,1,Public\n2,0,Private\n3,1,Private\n"
# There are few distinct values, so that ties are frequent.
SCORES = st.sampled_from([-1.5, 0.0, 0.25, 0.25000000000000006, 1e300])
SUBMISSION_SPECS = st.fixed_dictionaries(
    {
        "team": st.integers(0, 3),
        "public": SCORES,
        "private": SCORES,
        "minute": st.integers(0, 3),
        "picked": st.booleans(),
        "state": st.sampled_from(["counts"] * 5 + ["voided", "invalid", "queued", "late", "practice"]),
    }
)


def save_submission(competition, teams, spec, start):
    state = spec["state"]
    days = 30 if state == "late" else 0
    submission = Submission.objects.create(
        competition=competition,
        team=teams[spec["team"]],
        size=0,
        received_at=start + timedelta(days=days, minutes=spec["minute"]),
        arrived=state if state in ("late", "practice") else "on_time",
        charged=state != "invalid",
        voided=state == "voided",
        picked=spec["picked"],
    )
    result = {"status": "scored", "public_score": spec["public"], "private_score": spec["private"]}
    result = {"status": state} if state in ("invalid", "queued") else result
    Evaluation.build_for_submission(submission, solution=competition.active_solution, **result).save()
    return {**spec, "id": submission.pk}


def rank_by_sorting(specs, split, sign):
    """Return the id of each team's counting submission, best first. `sign` is -1 if higher is better."""

    def make_sort_key(score_name):
        return lambda spec: (sign * spec[score_name], spec["minute"], spec["id"])

    best = []
    for team in range(4):
        eligible = [spec for spec in specs if spec["team"] == team and spec["state"] == "counts"]
        eligible.sort(key=make_sort_key("public"))
        selected = [spec for spec in eligible if spec["picked"]]
        finalists = (selected + [spec for spec in eligible if not spec["picked"]])[:2]
        best += sorted(eligible if split == "public" else finalists, key=make_sort_key(split))[:1]
    return [spec["id"] for spec in sorted(best, key=make_sort_key(split))]


@pytest.mark.parametrize(("metric", "sign"), [("r2", -1), ("rmse", 1)])
def test_rank_teams_matches_reference_sort(metric, sign):
    competition, start = Classroom(solution=ANSWER_KEY_CSV, metric=metric).competition, timezone.now()
    teams = [Team.objects.create(competition=competition, name=name) for name in "ABCD"]

    @settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(SUBMISSION_SPECS, max_size=14))
    def check_ranks(specs):
        with transaction.atomic():
            stored = [save_submission(competition, teams, spec, start) for spec in specs]
            for split in Split:
                ranked = get_standings(competition).rank_teams(split)
                assert [ranked_team.submission.id for ranked_team in ranked] == rank_by_sorting(
                    stored, split, sign
                )
                assert [ranked_team.rank for ranked_team in ranked] == list(range(1, len(ranked) + 1))
            transaction.set_rollback(True)

    check_ranks()
