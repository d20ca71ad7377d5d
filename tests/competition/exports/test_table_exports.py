"""Exports of the leaderboard, the submissions and the audit log."""

import csv
import io
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.corrections.services import propose_correction
from competition.leaderboard.selectors import get_leaderboard
from competition.notifications.announcements import create_announcement
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.moderation import void_submission
from tests.support.classroom import create_api_client, create_web_client, make_file, make_predictions

URL = "/api/v1/competitions/pets/export"
RECEIVED_AT = datetime(2026, 8, 3, 23, 1, 3, tzinfo=UTC)


def parse_csv(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def test_leaderboard_csv_has_kaggle_columns_and_honours_as_of(classroom):
    team, (first, second) = classroom.add_team("=Owls()")
    first.enrolments.update(username="ab12")
    classroom.add_baseline("Simple", 6, 20)
    classroom.submit(first, public=8, private=29, at=RECEIVED_AT - timedelta(days=1))
    classroom.submit(second, public=7, private=37, at=RECEIVED_AT)
    api = create_api_client(classroom.instructor)
    assert api.get(f"{URL}/leaderboard.csv").getvalue().decode().splitlines() == [
        "Rank,TeamId,TeamName,LastSubmissionDate,Score,SubmissionCount,TeamMemberUserNames",
        f'1,{team.pk},\'=Owls(),2026-08-03 23:01:03,0.8,2,"ab12,{second.email}"',
    ]
    current_rows = parse_csv(api.get(f"{URL}/leaderboard.csv", {"split": "private"}).getvalue())
    earlier_rows = parse_csv(
        api.get(f"{URL}/leaderboard.csv", {"split": "private", "as_of": "2026-08-03T12:00Z"}).getvalue()
    )
    assert [float(rows[0]["Score"]) for rows in (current_rows, earlier_rows)] == [1, pytest.approx(29 / 37)]


def test_submissions_zip_has_every_file_unchanged_under_safe_name(classroom):
    _, (member,) = classroom.add_team("../../Owls", size=1)
    voided = classroom.submit(member, public=8, description="@SUM(A1)")
    void_submission(classroom.get_viewer(), voided.pk, "Copied")
    classroom.submit(member, content=make_file("nonsense", "C:con?.csv"))
    classroom.submit(classroom.instructor)
    archive = ZipFile(
        io.BytesIO(create_api_client(classroom.instructor).get(f"{URL}/submissions.zip").getvalue())
    )
    rows = parse_csv(archive.read("submissions.csv"))
    assert [(row["status"], row["voided"], row["public score"]) for row in rows] == [
        ("scored", "True", "0.8"),
        ("invalid", "False", ""),
        ("scored", "False", "0.5"),
    ]
    assert rows[0]["description"] == "'@SUM(A1)"
    contents = [archive.read(row["path in the zip"]) for row in rows]
    assert contents == [make_predictions(8).read(), b"nonsense", make_predictions().read()]
    assert all(name.count("/") == 1 and not set(name) & set(":?\\") for name in archive.namelist()[1:])


def test_leaderboards_page_reads_as_of_in_course_time_zone(classroom):
    student, client = classroom.add_student(), create_web_client(classroom.instructor)
    classroom.submit(student, public=6, private=37, at=RECEIVED_AT)
    classroom.submit(student, public=9, private=37, at=RECEIVED_AT + timedelta(seconds=1))
    pages = client.get("/c/pets/manage/boards/?as_of=2026-08-04T02:01:03").context["pages"]
    assert {split: page[0].score for split, page in pages.items()} == {"public": 0.6, "private": 1.0}


def test_leaderboard_freeze_applies_and_appears_in_audit_log_csv(classroom):
    student = classroom.add_student()
    classroom.submit(student, public=6)
    create_web_client(classroom.instructor).post(
        "/c/pets/manage/boards/visibility/", {"change": "freeze", "reason": "Last hour"}
    )
    classroom.submit(student, public=9)
    assert get_leaderboard(classroom.get_viewer(student)).rows[0].score == 0.6
    log = parse_csv(
        create_web_client(classroom.instructor).get("/courses/ml/audit-log/?format=csv").getvalue()
    )
    assert (log[0]["Who"], log[0]["Competition"], log[0]["Why"]) == (
        classroom.instructor.email,
        "pets",
        "Last hour",
    )


def test_manage_pages_and_exports_query_count_is_independent_of_class_size(classroom):
    client = create_web_client(classroom.instructor)
    pages = ["boards/", "teams/", "teams/move/", "submissions/", "announcements/", "audit-log/", "solution/"]
    pages += ["export/leaderboard.csv", "export/submissions.zip"]

    def count_queries_after_adding(*names):
        for name in names:
            classroom.submit(classroom.add_team(name)[1][0])
            classroom.add_student()
            create_announcement(classroom.get_viewer(), name)
        proposed, counts = propose_correction(classroom.get_viewer(), None, ScoringOptions("f1_macro")), []
        for page in [f"solution/{proposed.pk}/", *pages]:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/c/pets/manage/{page}").getvalue()
            counts.append(len(queries))
        return counts

    assert count_queries_after_adding("A") == count_queries_after_adding("B", "C", "D")
