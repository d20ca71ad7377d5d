"""The invariants that must hold after any fault. The leaderboards are recomputed without Heldout's code."""

from collections import Counter
from io import StringIO

import pandas as pd
import pytest

from tests.faults.traffic import TEAM_NAME, TOTAL_LIMIT
from tests.support.api_journey import assert_json

FINAL_SUBMISSION_COUNT = 2


def audit_submissions(environment, traffic):
    """Assert every invariant, and return the number of submissions in each status."""
    submissions = _list_all_results(traffic.instructor, f"{traffic.path}submissions/")
    acknowledged_ids = sorted((key, sent.id) for key, sent in traffic.acknowledged.items())
    stored_ids = sorted((submission["description"], submission["id"]) for submission in submissions)
    assert stored_ids == acknowledged_ids, "A submission was lost or duplicated"
    _assert_charges(environment, traffic, submissions)

    scored_rows = []
    for submission in submissions:
        sent = traffic.acknowledged[submission["description"]]
        stored_content = traffic.instructor.get(f"{traffic.path}submissions/{sent.id}/file/").text
        assert stored_content == sent.content, f"The stored file of submission {sent.id} differs"
        assert submission["status"] in ("scored" if sent.is_valid else "invalid", "failed"), submission
        if submission["status"] == "scored":
            scores = _compute_accuracies(traffic.answer_key, stored_content)
            assert scores == pytest.approx({split: submission[f"{split}_score"] for split in scores})
            scored_rows.append(
                {**submission, **scores, "received_at": pd.Timestamp(submission["received_at"])}
            )
    _assert_leaderboards(traffic, pd.DataFrame(scored_rows))
    return Counter(submission["status"] for submission in submissions)


def _assert_charges(environment, traffic, submissions):
    """Assert that exactly the scored submissions count against the quota, and that none exceeds it."""
    rows = environment.run_query(
        "SELECT s.id, s.charged, e.status FROM competition_submission s "
        "LEFT JOIN competition_evaluation e ON e.submission_id = s.id"
    )
    expected_ids = [*(submission["id"] for submission in submissions), *traffic.expected_fragile_statuses]
    assert sorted(row[0] for row in rows) == sorted(expected_ids)
    for submission_id, is_charged, status in rows:
        assert bool(is_charged) == (status == "scored"), f"Submission {submission_id} is wrongly charged"
        assert status == traffic.expected_fragile_statuses.get(submission_id, status)
    counts_by_team = Counter(row["team"] for row in submissions if row["status"] == "scored")
    assert max(counts_by_team.values()) <= TOTAL_LIMIT, "A quota was exceeded"
    quota = assert_json(traffic.team_members[0].get(f"{traffic.path}quota/"))
    assert counts_by_team[TEAM_NAME] == quota["used_total"]


def _assert_leaderboards(traffic, scored):
    def sort_best_first(table, split):
        return table.sort_values([split, "received_at", "id"], ascending=[False, True, True])

    final_submissions = sort_best_first(scored, "public").groupby("team").head(FINAL_SUBMISSION_COUNT)
    for split in ("public", "private"):
        expected = sort_best_first(final_submissions, split).drop_duplicates("team")
        rows = _list_all_results(traffic.instructor, f"{traffic.path}leaderboard/?split={split}")
        assert [row["team"] for row in rows] == list(expected["team"]), f"The {split} order differs"
        assert [row["score"] for row in rows] == pytest.approx(list(expected[split]))
        assert {row["team"]: row["entries"] for row in rows} == Counter(scored["team"])


def _compute_accuracies(answer_key, content):
    is_correct = pd.read_csv(StringIO(content))["Label"].to_numpy() == answer_key["Label"].to_numpy()
    is_public = answer_key["Usage"].to_numpy() == "Public"
    return {"public": is_correct[is_public].mean(), "private": is_correct[~is_public].mean()}


def _list_all_results(api, url):
    results = []
    while url:
        page = assert_json(api.get(url))
        results += page["results"]
        url = page["next"]
    return results
