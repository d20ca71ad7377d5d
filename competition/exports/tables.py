"""Exporting the leaderboard and the submissions as CSV tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import batched, chain

from competition.common.deleted_files import open_file_if_present
from competition.common.permissions import CompetitionViewer
from competition.common.spreadsheets import build_csv
from competition.common.zip_stream import stream_zip
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import get_leaderboard
from competition.leaderboard.standings import get_standings
from competition.models import Competition, Submission
from competition.submissions.selectors import (
    SubmissionResult,
    list_submission_results,
    list_submissions_for_staff,
)

KAGGLE_COLUMNS = (
    "Rank",
    "TeamId",
    "TeamName",
    "LastSubmissionDate",
    "Score",
    "SubmissionCount",
    "TeamMemberUserNames",
)
BATCH_SIZE = 2000


def export_leaderboard_csv(viewer: CompetitionViewer, split: Split, as_of: datetime | None = None) -> bytes:
    """Return the teams on the leaderboard of `split` at `as_of`, in Kaggle's columns, with times in UTC."""
    viewer.require_staff()
    submissions_by_team = get_standings(viewer.competition, as_of).get_submissions_by_team()
    usernames_by_team = _get_usernames_by_team(viewer.competition)
    table: list[list[object]] = []
    for row in get_leaderboard(viewer, split, as_of).rows:
        if row.team_id:
            receipt_times = (
                submission.received_at for submission in submissions_by_team.get(row.team_id, [])
            )
            last_date = f"{max(receipt_times, default=row.submitted_at):%Y-%m-%d %H:%M:%S}"
            usernames = ",".join(usernames_by_team[row.team_id])
            table.append([row.rank, row.team_id, row.team, last_date, row.score, row.entries, usernames])
    return build_csv([KAGGLE_COLUMNS, *table])


def export_submissions_csv(viewer: CompetitionViewer) -> bytes:
    """Return a table of every submission, oldest first, including invalid and voided ones."""
    return _build_submissions_csv(viewer, _list_submissions(viewer))


def export_submissions_zip(viewer: CompetitionViewer) -> Iterator[bytes]:
    """Return the chunks of a zip with that table and each submission's file, in a directory for each team."""
    submissions = _list_submissions(viewer)
    table = ("submissions.csv", _build_submissions_csv(viewer, submissions))
    return stream_zip(chain([table], _open_files(submissions)))


def _open_files(submissions: list[Submission]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yield the path and content of each stored file. A file can be deleted while the zip is being sent."""
    for submission in submissions:
        if not submission.file:
            continue
        if blocks := open_file_if_present(submission.file.name):
            yield _get_member_path(submission), blocks
        elif Submission.objects.filter(pk=submission.pk).exclude(file="").exists():
            raise FileNotFoundError(submission.file.name)


def _list_submissions(viewer: CompetitionViewer) -> list[Submission]:
    return list(list_submissions_for_staff(viewer).reverse())


def _build_submissions_csv(viewer: CompetitionViewer, submissions: list[Submission]) -> bytes:
    rows = []
    for batch in map(list, batched(submissions, BATCH_SIZE, strict=False)):
        rows += [
            _build_row(viewer, *pair)
            for pair in zip(batch, list_submission_results(viewer, batch), strict=True)
        ]
    return build_csv([_build_header(viewer), *rows])


def _build_header(viewer: CompetitionViewer) -> list[str]:
    other_columns = [
        f"{split} {metric}" for metric in viewer.competition.active_solution.other_metrics for split in Split
    ]
    source_columns = ["id", "team id", "team", "uploader", "received at", "timing"]
    result_columns = [
        "status",
        "public score",
        "private score",
        *other_columns,
        "picked",
        "voided",
        "problems",
    ]
    return [*source_columns, *result_columns, "description", "file name", "path in the zip", "sha256"]


def _build_row(viewer: CompetitionViewer, submission: Submission, result: SubmissionResult) -> list[object]:
    other_columns = [
        result.other_scores.get(metric, {}).get(split)
        for metric in viewer.competition.active_solution.other_metrics
        for split in Split
    ]
    return [
        result.id,
        result.team_id,
        result.team,
        submission.uploader and submission.uploader.email,
        result.received_at.astimezone(viewer.course.zone).isoformat(),
        result.timing,
        result.status,
        result.public_score,
        result.private_score,
        *other_columns,
        result.picked,
        result.voided,
        " ".join(problem["message"] for problem in result.problems),
        result.description,
        result.file_name,
        _get_member_path(submission) if submission.file else "",
        submission.sha256,
    ]


def _get_member_path(submission: Submission) -> str:
    team = submission.team
    directory = f"{team.pk}-{_sanitise_name(team.name)}" if team else "staff"
    return f"{directory}/{submission.pk}-{_sanitise_name(submission.file_name)}"


def _sanitise_name(name: str) -> str:
    """Return `name`, which a student chose, shortened and made safe for every file system."""
    return re.sub(r"[^\w.-]+", "_", name)[-50:].strip(".")


def _get_usernames_by_team(competition: Competition) -> dict[int, list[str]]:
    """Return each team's members by their roster username, or else by their account's email address."""
    usernames = dict(competition.course.enrolments.values_list("user", "username"))
    members = defaultdict(list)
    memberships = competition.memberships.current().order_by("pk")
    for team_id, user_id, email in memberships.values_list("team", "user", "user__email"):
        members[team_id].append(usernames.get(user_id) or email)
    return members
