"""Daily and total submission limits, extra submissions, and the rate limit on invalid files."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from competition.corrections.services import correct_answer_key
from competition.models import Evaluation, EvaluationStatus, Lane, Submission, Team
from competition.scoring.answer_keys import ScoringOptions
from competition.scoring.evaluations import MAX_ATTEMPTS, requeue_expired_evaluations
from competition.scoring.queue import claim_evaluation
from competition.teams import quotas
from competition.teams.quotas import get_own_quota
from competition.teams.services import join_team, leave_team
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    Classroom,
    create_web_client,
    make_file,
    run_workers,
)

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]


def count_remaining(classroom, user):
    return get_own_quota(classroom.get_viewer(user), timezone.now()).remaining


@pytest.fixture(autouse=True)
def midday_clock():
    with time_machine.travel(datetime(2030, 1, 10, 10, tzinfo=UTC)):
        yield


def test_quota_rejects_submission_after_limit_is_lowered_below_usage(classroom):
    student = classroom.add_student()
    for _ in range(3):
        classroom.submit(student)
    classroom.update_competition(daily_limit=1)
    assert count_remaining(classroom, student) == 0
    with assert_raises_code("daily_limit"):
        classroom.submit(student)


def test_quota_counts_pending_submission_until_it_is_invalid(classroom):
    student = classroom.add_student()
    classroom.submit(student, content=make_file("nonsense"), score=False)
    assert count_remaining(classroom, student) == 4
    run_workers()
    assert count_remaining(classroom, student) == 5


def test_quota_ignores_submission_that_failed_every_attempt(classroom):
    student = classroom.add_student()
    classroom.submit(student, score=False)
    for _ in range(MAX_ATTEMPTS):
        assert claim_evaluation(Lane.UPLOADS)
        Evaluation.objects.update(lease_until=timezone.now())
        requeue_expired_evaluations()
    assert Evaluation.objects.get().status == EvaluationStatus.FAILED
    assert count_remaining(classroom, student) == 5


def test_rescoring_keeps_charges_times_and_selection(classroom):
    student = classroom.add_student()
    classroom.submit(student)
    classroom.submit(student, content=make_file("nonsense"))
    Submission.objects.filter(charged=True).update(picked=True)
    before = list(Submission.objects.order_by("pk").values())
    without_last_row = ANSWER_KEY_CSV[: ANSWER_KEY_CSV.rindex("46,")]
    correct_answer_key(
        classroom.get_viewer(), make_file(without_last_row), ScoringOptions("accuracy"), "A bad row"
    )
    run_workers()
    assert classroom.competition.active_solution.number == 2
    assert list(Submission.objects.order_by("pk").values()) == before


def test_quota_counts_voided_submission(classroom):
    student = classroom.add_student()
    classroom.submit(student)
    Submission.objects.update(voided=True)
    assert count_remaining(classroom, student) == 4


def test_quota_follows_leaver_who_never_submitted(classroom):
    _, (uploader, leaver) = classroom.add_team("Old")
    for _ in range(4):
        classroom.submit(uploader)
    leave_team(classroom.get_viewer(leaver))
    assert count_remaining(classroom, leaver) == 1
    new_team, (new_member,) = classroom.add_team("New", size=1)
    join_team(classroom.get_viewer(leaver), new_team.join_code)
    classroom.submit(uploader)
    classroom.submit(new_member)
    with assert_raises_code("daily_limit"):
        classroom.submit(new_member)


def test_extra_submission_is_used_last_and_only_once(classroom):
    classroom.update_competition(daily_limit=1)
    team, (student, _) = classroom.add_team("Unlucky")
    Team.objects.filter(pk=team.pk).update(extra_uploads=1)
    assert [classroom.submit(student).extra for _ in range(2)] == [False, True]
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert count_remaining(classroom, student) == 1


def test_quota_applies_total_limit_without_reset_time(classroom):
    classroom.update_competition(total_limit=2)
    student = classroom.add_student()
    classroom.submit(student)
    page = create_web_client(student).get("/c/pets/submissions/")
    assert page.context["quota"].remaining == 1
    assert "Fri 11 Jan 2030, 00:00 EET" in page.text
    classroom.submit(student)
    with assert_raises_code("total_limit") as caught:
        classroom.submit(student)
    assert caught.value.resets_at is None


@pytest.mark.parametrize(
    ("first", "reset"),
    [
        (datetime(2030, 3, 30, 22, tzinfo=UTC), datetime(2030, 3, 31, 21, tzinfo=UTC)),
        (datetime(2030, 10, 26, 21, tzinfo=UTC), datetime(2030, 10, 27, 22, tzinfo=UTC)),
    ],
    ids=["23 hours", "25 hours"],
)
def test_daily_limit_resets_at_midnight_in_course_time_zone(first, reset):
    classroom = Classroom(daily_limit=1, deadline=datetime(2031, 1, 1, tzinfo=UTC))
    student = classroom.add_student()
    classroom.submit(student, at=first)
    with assert_raises_code("daily_limit") as caught:
        classroom.submit(student, at=reset - timedelta(microseconds=1))
    assert caught.value.resets_at == reset
    classroom.submit(student, at=reset)


def test_invalid_submissions_have_separate_rate_limit(classroom, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_INVALID_PER_HOUR", 6)
    student = classroom.add_student()
    for _ in range(6):
        classroom.submit(student, content=make_file("nonsense"))
    with assert_raises_code("too_many_invalid") as caught:
        classroom.submit(student)
    classroom.submit(student, at=caught.value.resets_at)


def test_practice_submission_is_allowed_after_limits_are_reached(classroom):
    classroom.update_competition(daily_limit=1, total_limit=1)
    student = classroom.add_student()
    classroom.submit(student)
    classroom.release_results()
    assert classroom.submit(student).arrived == "practice"
    with assert_raises_code("daily_limit"):
        classroom.submit(student)
