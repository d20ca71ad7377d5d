"""Voiding, restoring and retrying submissions, and the staff's submission list."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competition.common.exceptions import ServiceError
from competition.corrections.rescore_preview import list_unscorable_submissions
from competition.corrections.services import correct_answer_key
from competition.leaderboard.selectors import get_leaderboard
from competition.scoring import evaluations
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.evaluations import MAX_ATTEMPTS, requeue_expired_evaluations
from competition.submissions.final_selection import get_final_submission_ids, set_final_selection
from competition.submissions.moderation import restore_submission, retry_submission, void_submission
from competition.submissions.selectors import list_own_submissions, list_submission_results
from competition.teams.quotas import get_own_quota
from tests.support.classroom import create_api_client, create_web_client, make_file, run_workers


def list_scores(classroom):
    return [row.score for row in get_leaderboard(classroom.get_viewer()).rows]


def fail_queued_evaluations(monkeypatch):
    """Make every queued evaluation fail on all of its attempts."""
    with monkeypatch.context() as patch:
        patch.setattr(evaluations, "score_evaluation", lambda evaluation: 1 / 0)
        for _ in range(MAX_ATTEMPTS):
            run_workers()
            requeue_expired_evaluations()


def test_void_submission_removes_score_keeps_charge_and_is_reversible(classroom):
    student, api = classroom.add_student(), create_api_client(classroom.instructor)
    classroom.submit(student, public=6)
    best = classroom.submit(student, public=9)
    url = f"/api/v1/competitions/pets/submissions/{best.pk}"
    assert api.post(f"{url}/void/", {"reason": "Labelled by eye"}).data["voided"]
    assert list_scores(classroom) == [0.6]
    assert get_own_quota(classroom.get_viewer(student), timezone.now()).used_today == 2
    api.post(f"{url}/restore/", {"reason": "It was a model"})
    assert list_scores(classroom) == [0.9]
    log = api.get("/api/v1/competitions/pets/audit-log/").data["results"]
    assert [(entry["actor"], entry["summary"].split()[0], entry["reason"]) for entry in log[:2]] == [
        (classroom.instructor.email, "Restored", "It was a model"),
        (classroom.instructor.email, "Voided", "Labelled by eye"),
    ]


@pytest.mark.parametrize("moderate", [void_submission, restore_submission, retry_submission])
def test_moderation_requires_reason(classroom, moderate):
    submission = classroom.submit(classroom.add_student())
    with pytest.raises(ServiceError, match="Give a reason"):
        moderate(classroom.get_viewer(), submission.pk, " ")


@pytest.mark.parametrize("is_replaced", [False, True])
def test_restore_submission_does_not_displace_later_selection(classroom, is_replaced):
    classroom.update_competition(final_picks=1)
    student = classroom.add_student()
    first, second = classroom.submit(student, public=9), classroom.submit(student, public=6)
    set_final_selection(classroom.get_viewer(student), first.pk, True)
    void_submission(classroom.get_viewer(), first.pk, "Under review")
    if is_replaced:
        set_final_selection(classroom.get_viewer(student), second.pk, True)
    assert restore_submission(classroom.get_viewer(), first.pk, "Cleared").picked is not is_replaced
    assert get_final_submission_ids(classroom.get_viewer(student)) == {second.pk if is_replaced else first.pk}


def test_retry_submission_after_deadline_keeps_it_on_time(classroom, monkeypatch):
    student = classroom.add_student()
    submission = classroom.submit(student, public=7, at=timezone.now() - timedelta(hours=1), score=False)
    fail_queued_evaluations(monkeypatch)
    classroom.close_competition()
    page = create_web_client(classroom.instructor).get(f"/c/pets/manage/submissions/{submission.pk}/")
    assert "Retry" in page.text
    retry_submission(classroom.get_viewer(), submission.pk, "The disk was full")
    run_workers()
    (result,) = list_submission_results(
        classroom.get_viewer(student), list_own_submissions(classroom.get_viewer(student))
    )
    assert (result.status, result.timing, result.received_at) == ("scored", "on_time", submission.received_at)
    assert list_scores(classroom) == [0.7]


def test_retry_submission_repeats_failed_rescoring(classroom, monkeypatch):
    submission = classroom.submit(classroom.add_student(), public=7)
    correct_answer_key(classroom.get_viewer(), None, ScoringOptions("accuracy", ["f1_macro"]), "Show F1 too")
    fail_queued_evaluations(monkeypatch)
    run_workers()
    unscorable = list_unscorable_submissions(classroom.competition.active_solution)
    assert [row.status for row in unscorable] == ["failed"]
    retry_submission(classroom.get_viewer(), submission.pk, "The disk was full")
    run_workers()
    assert list_scores(classroom) == [0.7]


def test_retry_submission_rejects_scored_and_invalid_submissions(classroom):
    for submission in (
        classroom.submit(classroom.add_student()),
        classroom.submit(classroom.add_student(), content=make_file("nonsense")),
    ):
        with pytest.raises(ServiceError, match="failed to score"):
            retry_submission(classroom.get_viewer(), submission.pk, "Why not")


def test_submission_list_filters_searches_and_sorts(classroom):
    team, (member,) = classroom.add_team("Owls", size=1)
    low, high = (
        classroom.submit(member, public=2),
        classroom.submit(classroom.add_student(), public=9, description="forest"),
    )
    invalid = classroom.submit(member, content=make_file("nonsense"))

    def list_ids(query):
        page = create_web_client(classroom.instructor).get(f"/c/pets/manage/submissions/?{query}")
        return [submission.id for submission in page.context["submissions"]]

    assert list_ids("") == [invalid.pk, high.pk, low.pk]
    assert list_ids("show=invalid") == [invalid.pk]
    assert list_ids("q=forest") == [high.pk]
    assert list_ids(f"team={team.pk}") == [invalid.pk, low.pk]
    assert list_ids("sort=public") == [low.pk, high.pk]
