"""The CPU time of rescoring, the Manage pages, exports and erasure for a large class, on SQLite.

    python -m benchmarks.management [TEAMS [SUBMISSIONS_PER_TEAM [ROWS]]]

The reference for rescoring is pandas and scikit-learn on the same files, with no validation and no writes.
"""

import sys
from collections.abc import Callable
from datetime import timedelta

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
lazy from django.core.files.base import ContentFile
lazy from django.db import transaction
lazy from django.test import Client
lazy from django.utils import timezone

from benchmarks.support import measure_cpu_seconds, open_temporary_installation
lazy from competition.accounts.services import add_verified_account
lazy from competition.common.permissions import CompetitionViewer, get_competition_viewer
lazy from competition.corrections.selectors import get_rescoring_progress
lazy from competition.corrections.services import propose_correction
lazy from competition.courses.services import create_course
lazy from competition.lifecycle.services import create_competition, publish_competition, update_competition
lazy from competition.models import Solution
lazy from competition.privacy.services import erase_course
lazy from competition.scoring.answer_keys import ScoringOptions
lazy from competition.scoring.evaluations import queue_missing_evaluations
lazy from competition.submissions.services import create_submission
lazy from competition.tasks import drain_lane

DISTINCT_FILE_COUNT = 23
PAGE_PATHS = ["boards/", "teams/", "submissions/", "submissions/?sort=-private"]
EXPORT_PATHS = ["export/leaderboard.csv", "export/submissions.csv", "export/submissions.zip"]


def measure_step(description: str, function: Callable[..., object], *arguments: object) -> float:
    """Print and return the CPU seconds of `function(*arguments)`."""
    seconds = measure_cpu_seconds(function, *arguments)
    print(f"{description:<44}{seconds:8.2f} s")
    return seconds


def make_csv_file(table: pd.DataFrame) -> ContentFile:
    """Return `table` as an uploaded CSV file."""
    return ContentFile(table.to_csv(index=False).encode())


def build_class(team_count: int, submissions_per_team: int, answer_key: pd.DataFrame) -> CompetitionViewer:
    """Create a competition with teams of one and scored submissions, and return its instructor's viewer."""
    instructor = add_verified_account("instructor@example.edu", can_teach=True)
    course_viewer = create_course(instructor, "ml", {"name": "ML"})
    deadline = timezone.now() + timedelta(days=1)
    settings = {"title": "Bench", "deadline": deadline, "daily_limit": submissions_per_team}
    publish_competition(
        create_competition(course_viewer, "bench", settings, make_csv_file(answer_key), ScoringOptions("auc"))
    )
    rng = np.random.default_rng(1)
    tables = (
        answer_key[["Id"]].assign(Label=(answer_key.Label + rng.normal(size=len(answer_key))).round(6))
        for _ in range(DISTINCT_FILE_COUNT)
    )
    contents = [table.to_csv(index=False).encode() for table in tables]
    with transaction.atomic():
        for team_index in range(team_count):
            user = add_verified_account(f"student{team_index}@example.edu")
            course_viewer.course.enrolments.create(user=user, name=f"Student {team_index}")
            for file_index in rng.integers(len(contents), size=submissions_per_team):
                file = ContentFile(contents[file_index], name="predictions.csv")
                create_submission(get_competition_viewer(user, "bench"), file, received_at=timezone.now())
        drain_lane("uploads")
    return get_competition_viewer(instructor, "bench")


def rescore_with_worker(viewer: CompetitionViewer, solution: Solution) -> None:
    """Score every submission against `solution`, as the background lane does."""
    queue_missing_evaluations(viewer.competition.submissions.all(), solution.pk)
    drain_lane("background")
    assert get_rescoring_progress(solution).is_complete


def rescore_with_pandas(viewer: CompetitionViewer, answer_key: pd.DataFrame) -> None:
    """Score every submission against `answer_key` with pandas and scikit-learn."""
    for submission in viewer.competition.submissions.all():
        merged = answer_key.merge(pd.read_csv(submission.file.path), on="Id")
        for _, split in merged.groupby("Usage"):
            roc_auc_score(split.Label_x, split.Label_y)


def fetch_page(client: Client, path: str) -> None:
    """Request the Manage page at `path` and read its whole body."""
    response = client.get(f"/c/bench/manage/{path}")
    assert response.status_code == 200
    assert sum(map(len, response))


def main(team_count: int = 300, submissions_per_team: int = 10, row_count: int = 10_000) -> None:
    rng = np.random.default_rng(0)
    usage = rng.choice(["Public", "Private"], row_count)
    answer_key = pd.DataFrame(
        {"Id": range(row_count), "Label": rng.integers(2, size=row_count), "Usage": usage}
    )
    viewer = build_class(team_count, submissions_per_team, answer_key)
    answer_key.loc[:99, "Label"] ^= 1
    solution = propose_correction(viewer, make_csv_file(answer_key), ScoringOptions("auc"))
    print(f"{team_count} teams, {team_count * submissions_per_team:,} submissions of {row_count:,} rows")

    worker_seconds = measure_step("rescoring by a background worker", rescore_with_worker, viewer, solution)
    pandas_seconds = measure_step("  pandas and scikit-learn", rescore_with_pandas, viewer, answer_key)
    print(f"  ratio {pandas_seconds / worker_seconds:.1f}")

    client = Client(headers={"Host": "localhost"})
    client.force_login(viewer.user)
    fetch_page(client, "export/")  # Loads the modules and templates.
    for path in [f"solution/{solution.pk}/", *PAGE_PATHS, *EXPORT_PATHS]:
        measure_step(path, fetch_page, client, path)
    update_competition(viewer, {"deadline": timezone.now()})
    measure_step("erasing the course", erase_course, viewer, "ml", "Benchmark")


if __name__ == "__main__":
    with open_temporary_installation():
        main(*map(int, sys.argv[1:]))
