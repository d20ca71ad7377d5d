"""The limits on submissions' stored files, and their deletion by staff."""

import io
import zipfile

import pytest
from django.core.files.storage import default_storage

from competition.corrections.services import correct_answer_key
from competition.exports.tables import export_submissions_zip
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Submission
from competition.scoring import submission_files
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.moderation import (
    delete_submission_file,
    restore_submission,
    retry_submission,
    void_submission,
)
from competition.submissions.selectors import get_submission_result
from competition.submissions.settlements import list_unsettled_evaluations, settle_submissions
from competition.teams.quotas import MAX_STORED_SIZE_FACTOR
from competition.teams.services import leave_team
from tests.competition.submissions.test_moderation import fail_queued_evaluations
from tests.support.assertions import assert_raises_code
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_file, run_workers
from tests.support.concurrency import run_concurrently

# Files are deleted after the commit.
pytestmark = pytest.mark.django_db(transaction=True)


def submit_invalid(classroom, user, size=10, **options):
    return classroom.submit(user, content=make_file("x" * size), **options)


def list_kept(submissions):
    """Return whether each submission still has its file, and check that its row and the storage agree."""
    kept = [default_storage.exists(submission.file.name) for submission in submissions]
    assert kept == [bool(Submission.objects.get(pk=submission.pk).file) for submission in submissions]
    return kept


def void_and_delete(classroom, submission):
    void_submission(classroom.get_viewer(), submission.pk, "Padded")
    delete_submission_file(classroom.get_viewer(), submission.pk, "Disk")


def test_invalid_file_limit_deletes_oldest_files_across_team_changes(classroom, monkeypatch):
    monkeypatch.setattr(submission_files, "MAX_INVALID_BYTES", 25)
    _, (student, teammate) = classroom.add_team("Ours")
    failed = submit_invalid(classroom, student, score=False)
    fail_queued_evaluations(monkeypatch)
    others = [failed, classroom.submit(student), submit_invalid(classroom, teammate)]
    invalid = [submit_invalid(classroom, student) for _ in range(2)]
    assert list_kept(invalid) == [True, True]
    leave_team(classroom.get_viewer(student))
    invalid.append(submit_invalid(classroom, student))
    assert list_kept(invalid) == [False, True, True]
    invalid.append(submit_invalid(classroom, student, size=26))
    assert list_kept(invalid) == [False, False, False, True]
    assert list_kept(others) == [True, True, True]

    api, url = create_api_client(student), f"/api/v1/competitions/pets/submissions/{invalid[2].pk}/"
    result = api.get(url).data
    assert (result["status"], result["file_deleted"], bool(result["problems"])) == ("invalid", True, True)
    assert api.get(f"{url}file/").data["code"] == "file_deleted"
    assert get_submission_result(classroom.get_viewer(), classroom.submit(student)).status == "scored"


@pytest.mark.both_databases
def test_invalid_file_limit_holds_with_concurrent_workers(monkeypatch):
    classroom = Classroom(daily_limit=10)
    monkeypatch.setattr(submission_files, "MAX_INVALID_FILES", 3)
    student = classroom.add_student()
    submissions = [submit_invalid(classroom, student, score=False) for _ in range(10)]
    run_concurrently([run_workers] * 3)
    assert list_kept(submissions) == [False] * 7 + [True] * 3


@pytest.mark.both_databases
def test_storage_limit_ignores_charged_files_follows_student_and_is_freed_by_deletion():
    classroom = Classroom(daily_limit=100)
    _, (student, _) = classroom.add_team("Ours")
    large = classroom.submit(student)
    max_bytes = MAX_STORED_SIZE_FACTOR * classroom.competition.active_solution.max_upload_bytes
    Submission.objects.update(size=max_bytes)
    classroom.submit(student)
    Submission.objects.filter(pk=large.pk).update(charged=False)
    leave_team(classroom.get_viewer(student))
    with assert_raises_code("storage_limit"):
        classroom.submit(student)
    void_and_delete(classroom, large)
    classroom.submit(student)


def test_delete_submission_file_rejects_file_that_can_count(classroom):
    student, viewer = classroom.add_student(), classroom.get_viewer()
    baseline = classroom.add_baseline("Simple", public=5, private=20).submission
    submissions = [baseline, classroom.submit(student), classroom.submit(classroom.instructor, score=False)]
    for submission in submissions:
        with assert_raises_code("file_in_use"):
            delete_submission_file(viewer, submission.pk, "Disk")
    assert list_kept(submissions) == [True] * 3


def test_delete_submission_file_page_deletes_once_and_logs(classroom):
    student = classroom.add_student()
    classroom.release_results()
    practice, client = classroom.submit(student), create_web_client(classroom.instructor)
    url = f"/c/pets/manage/submissions/{practice.pk}/"
    assert f"{url}delete-file/" in client.get(url).text
    assert "You cannot undo this" in client.post(f"{url}delete-file/", {"reason": ""}).text
    assert list_kept([practice]) == [True]
    for _ in range(2):
        assert "file deleted" in client.post(f"{url}delete-file/", {"reason": "Disk"}, follow=True).text
    assert list_kept([practice]) == [False]
    assert [entry.reason for entry in classroom.course.audit_entries.filter(action="file")] == ["Disk"]
    file_url, student_client = f"/c/pets/submissions/{practice.pk}/file/", create_web_client(student)
    assert file_url not in student_client.get("/c/pets/submissions/").text
    assert student_client.get(file_url).status_code == 410


def test_deleted_file_does_not_affect_rescoring_or_analytics(classroom):
    student = classroom.add_student()
    classroom.submit(student, public=6)
    void_and_delete(classroom, deleted := classroom.submit(student, public=9))
    with assert_raises_code("file_deleted"):
        restore_submission(classroom.get_viewer(), deleted.pk, "Mistake")
    client = create_web_client(classroom.instructor)
    assert (
        create_api_client(classroom.instructor).get("/api/v1/competitions/pets/similarity/").status_code
        == 200
    )
    assert client.get(f"/c/pets/manage/submissions/{deleted.pk}/").status_code == 200

    correct_answer_key(classroom.get_viewer(), None, ScoringOptions("balanced_accuracy"), "Classes")
    run_workers()
    viewer = classroom.get_viewer()
    assert viewer.competition.active_solution.metric == "balanced_accuracy"
    assert [row.score for row in get_leaderboard(viewer).rows] == [0.6]
    assert [problem["code"] for problem in get_submission_result(viewer, deleted).problems] == [
        "file_deleted"
    ]
    assert not list_unsettled_evaluations(viewer)


def test_failed_submission_without_file_must_still_be_waived(classroom, monkeypatch):
    failed, viewer = classroom.submit(classroom.add_student(), score=False), classroom.get_viewer()
    fail_queued_evaluations(monkeypatch)
    delete_submission_file(viewer, failed.pk, "Disk")
    with assert_raises_code("file_deleted"):
        retry_submission(viewer, failed.pk, "Outage")
    with assert_raises_code("nothing_to_settle"):
        settle_submissions(viewer, "retry", [failed.pk], "Outage")
    assert len(settle_submissions(viewer, "waive", [failed.pk], "Outage")) == 1


def test_export_submissions_zip_omits_files_deleted_before_or_during_download(classroom):
    student = classroom.add_student()
    before, during, kept = (classroom.submit(student) for _ in range(3))
    void_and_delete(classroom, before)
    chunks = export_submissions_zip(classroom.get_viewer())
    void_and_delete(classroom, during)
    names = zipfile.ZipFile(io.BytesIO(b"".join(chunks))).namelist()
    assert [name.rpartition("/")[2] for name in names] == ["submissions.csv", f"{kept.pk}-predictions.csv"]
