"""Grades of teams whose submission has no score after a server error or an answer key correction."""

from decimal import Decimal

import pytest
from django.core.files.storage import default_storage

from competition.analytics.watch_list import list_watched_students
from competition.corrections.services import correct_answer_key
from competition.privacy.services import erase_student, finish_pending_erasures
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.evaluations import MAX_ATTEMPTS, requeue_expired_evaluations
from competition.submissions.moderation import void_submission
from competition.teams.services import join_team, leave_team
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from tests.grading.helpers import add_pass_mark, get_enrolment_id, list_points, offset_from_now
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    create_api_client,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)

API_URL = "/api/v1/competitions/pets/unscored-submissions/"
PAGE_URL = "/c/pets/manage/submissions/unscored/"


def submit_with_scoring_failure(classroom, student, **options):
    """Submit a passing file, and hide it in storage until every scoring attempt has failed."""
    submission = classroom.submit(student, 9, 30, score=False, **options)
    with default_storage.open(submission.file.name) as stored:
        content = stored.read()
    default_storage.delete(submission.file.name)
    for _ in range(MAX_ATTEMPTS):
        run_workers()
        requeue_expired_evaluations()
    default_storage.save(submission.file.name, make_file(content))
    return submission


def replace_answer_key(classroom, text):
    correct_answer_key(classroom.get_viewer(), make_file(text), ScoringOptions("accuracy"), "Corrected")
    run_workers()


@pytest.fixture
def student(classroom):
    """A student whose scored submission misses the pass mark."""
    add_pass_mark(classroom, 0.5)
    classroom.submit(student := classroom.add_student(), 1, 1)
    return student


def test_failed_submission_withholds_only_its_teams_grade_and_blocks_release(classroom, student):
    classroom.submit(classmate := classroom.add_student(), 9, 30)
    submission = submit_with_scoring_failure(classroom, student)
    classroom.release_results()
    assert list_points(classroom, student, classmate) == [None, 100]
    (watched_student,) = list_watched_students(classroom.get_viewer())
    assert (watched_student.email, watched_student.has_concern("missing_score")) == (student.email, True)
    (row,) = create_api_client(classroom.add_assistant()).get(API_URL).json()["results"]
    assert (row["submission_id"], row["status"]) == (submission.pk, "failed")
    assert PAGE_URL in create_web_client(classroom.instructor).get("/c/pets/manage/gradebook/").text
    with assert_raises_code("uploads_without_score"):
        release_grades(classroom.get_viewer())


@pytest.mark.parametrize(("action", "expected"), [("retry", 100), ("waive", 0)])
@pytest.mark.parametrize("is_key_corrected", [False, True])
def test_settlement_restores_grade(classroom, student, action, expected, is_key_corrected):
    submission = submit_with_scoring_failure(classroom, student)
    if is_key_corrected:
        replace_answer_key(classroom, ANSWER_KEY_CSV.replace("46,dog", "46,cat"))
    classroom.release_results()
    assert list_points(classroom, student) == [None]
    api, body = create_api_client(classroom.instructor), {"action": action, "submission_ids": [submission.pk]}
    assert api.post(API_URL, {**body, "reason": "Outage"}, format="json").status_code == 204
    if action == "retry":
        with assert_raises_code("still_scoring"):
            release_grades(classroom.get_viewer())
    run_workers()
    release_grades(classroom.get_viewer())
    assert list_points(classroom, student) == [expected]
    assert api.post(API_URL, {**body, "reason": "Again"}, format="json").data["code"] == "nothing_to_settle"


def test_void_and_override_settle_missing_score(classroom, student):
    voided = submit_with_scoring_failure(classroom, student)
    submit_with_scoring_failure(classroom, overridden := classroom.add_student())
    void_submission(classroom.get_viewer(), voided.pk, "Copied")
    set_override(classroom.get_viewer(), get_enrolment_id(overridden), Decimal(80), "Scored offline")
    classroom.release_results()
    release_grades(classroom.get_viewer())
    assert list_points(classroom, student, overridden) == [0, 80]


def test_on_time_resubmission_settles_missing_score(classroom, student):
    submit_with_scoring_failure(classroom, student)
    classroom.submit(student, 8, 25)
    assert list_points(classroom, student) == [100]


def test_late_resubmission_does_not_settle_missing_score(classroom, student):
    classroom.update_competition(late_days=2)
    submit_with_scoring_failure(classroom, student)
    classroom.submit(student, content=make_predictions(9, 30), at=offset_from_now(days=8))
    assert list_points(classroom, student) == [None]


def test_added_key_row_withholds_grade_until_waived_on_page(classroom, student):
    classroom.submit(classroom.add_student(), content=make_file("not predictions"))
    replace_answer_key(classroom, ANSWER_KEY_CSV + "99,cat,Private\n")
    assert list_points(classroom, student) == [None]
    web = create_web_client(classroom.instructor)
    (evaluation,) = web.get(PAGE_URL).context["evaluations"]
    web.post(
        PAGE_URL, {"action": "waive", "submission_ids": [evaluation.submission_id], "reason": "Told in class"}
    )
    assert list_points(classroom, student) == [0]
    assert classroom.competition.audit_entries.first().reason == "Told in class"


def test_leave_team_rejects_only_member_with_failed_submission(classroom, student):
    submit_with_scoring_failure(classroom, solo := classroom.add_student())
    with assert_raises_code("last_member"):
        leave_team(classroom.get_viewer(solo))


@pytest.mark.parametrize("is_joiner", [False, True])
def test_other_teams_submission_before_join_does_not_settle_missing_score(classroom, student, is_joiner):
    submit_with_scoring_failure(classroom, student)
    classroom.submit(partner := classroom.add_student(), 2, 2)
    joiner, host = (student, partner) if is_joiner else (partner, student)
    join_team(classroom.get_viewer(joiner), classroom.get_viewer(host).team.join_code)
    assert list_points(classroom, student, partner) == [None, None]
    classroom.submit(partner, 8, 25)
    assert list_points(classroom, student, partner) == [100, 100]


def test_settled_missing_score_stays_settled_after_join(classroom, student):
    submit_with_scoring_failure(classroom, student)
    classroom.submit(student, 8, 25)
    join_team(classroom.get_viewer(student), classroom.submit(classroom.add_student(), 2, 2).team.join_code)
    assert list_points(classroom, student) == [100]


def test_erasing_uploader_keeps_failed_submission_until_it_is_settled(classroom, student):
    _, (uploader, partner) = classroom.add_team("Pair")
    failed = submit_with_scoring_failure(classroom, uploader)
    erase_student(classroom.staff, uploader.enrolments.get().pk, "Asked")
    finish_pending_erasures()
    assert list_points(classroom, partner) == [None]
    classroom.submit(partner, 8, 25)
    finish_pending_erasures()
    assert not classroom.competition.submissions.filter(pk=failed.pk).exists()
