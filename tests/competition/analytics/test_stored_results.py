"""When the stored results of the analytics are shared, and when they are computed again."""

from collections import Counter

import pytest

from competition.baselines.starter_script import STARTER_SUBMISSION_DESCRIPTION
from competition.common import storage
from competition.models import Job, User
from competition.submissions.moderation import delete_submission_file, void_submission
from competition.submissions.services import set_missing_description
from competition.teams.staff_services import update_team
from grading.gradebook.overrides import set_override
from tests.competition.analytics.helpers import add_team_with_submission, get_json
from tests.grading.helpers import get_enrolment_id

pytestmark = pytest.mark.both_databases

STAFF_ROUTES = ("debrief/", "debrief/hardest-rows/", "uncertainty/", "similarity/")


@pytest.fixture
def read_paths(monkeypatch):
    paths, read_stored_file = [], storage.read_stored_file
    monkeypatch.setattr(
        storage, "read_stored_file", lambda path: paths.append(path) or read_stored_file(path)
    )
    return paths


def get_staff_reports(classroom):
    return [get_json(classroom.instructor, route) for route in STAFF_ROUTES]


def test_debrief_shares_class_jobs_between_viewers_despite_practice_submissions(classroom):
    classroom.update_competition(score_digits=2)
    students = [add_team_with_submission(classroom, name, 5, score) for name, score in (("A", 31), ("B", 12))]
    classroom.release_results()
    for student, expected_score in zip(students, (0.84, 0.32), strict=True):
        assert get_json(student, "debrief/mine/")["place"]["score"] == expected_score
        classroom.submit(student, 10, 37)
    assert get_json(classroom.instructor, "debrief/")["teams"][0]["private_score"] == 31 / 37
    assert get_json(classroom.instructor, "uncertainty/")["teams"][0]["score"] == 31 / 37
    job_counts = Counter(Job.objects.values_list("title", flat=True))
    titles = "Preparing the debrief", "Computing the intervals", "Reading the submission"
    assert [job_counts[title] for title in titles] == [1, 1, 2]


def test_reports_read_no_file_again_after_unrelated_change(classroom, read_paths):
    student = add_team_with_submission(classroom, "A", 5, 31)
    add_team_with_submission(classroom, "B", 5, 31)
    expected = get_staff_reports(classroom)
    read_paths.clear()
    set_override(classroom.get_viewer(), get_enrolment_id(student), None, "Ill")
    assert (get_staff_reports(classroom), read_paths) == (expected, [])


def test_reports_follow_renamed_team_and_deleted_file(classroom):
    add_team_with_submission(classroom, "Source", 7, 30)
    copy = add_team_with_submission(classroom, "Copier", 7, 30).submissions.get()
    get_staff_reports(classroom)
    get_json(classroom.instructor, f"submissions/{copy.pk}/diagnosis/")
    update_team(classroom.get_viewer(), copy.team_id, "Rude", name="Renamed")
    debrief, _, intervals, similarity = get_staff_reports(classroom)
    rows = debrief["teams"][1], intervals["teams"][1], similarity["flags"][0]["second"]
    assert [row["team"] for row in rows] == ["Renamed"] * 3
    void_submission(classroom.get_viewer(), copy.pk, "Copied")
    delete_submission_file(classroom.get_viewer(), copy.pk, "Copied")
    debrief, hardest_rows, intervals, similarity = get_staff_reports(classroom)
    assert (len(debrief["teams"]), len(intervals["teams"]), similarity["flags"]) == (1, 1, [])
    assert hardest_rows["results"][0]["wrong"] == 1
    get_json(classroom.instructor, f"submissions/{copy.pk}/diagnosis/", 404)


def test_similarity_follows_changes_that_keep_board_version(classroom):
    students = [add_team_with_submission(classroom, name, 7, 30, idempotency_key="key") for name in "ABC"]
    get_json(classroom.instructor, "similarity/")
    User.objects.filter(pk=students[0].pk).update(email="new@example.edu")
    flags = get_json(classroom.instructor, "similarity/")["flags"]
    assert "new@example.edu" in {flag["first"]["uploader"] for flag in flags}
    for student in students:
        set_missing_description(classroom.get_viewer(student), "key", STARTER_SUBMISSION_DESCRIPTION)
    assert get_json(classroom.instructor, "similarity/")["flags"] == []
