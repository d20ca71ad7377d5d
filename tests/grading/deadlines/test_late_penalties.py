"""Late penalties, their removal by extensions, and free late days."""

from datetime import UTC, datetime

import pytest
import time_machine

from competition.accounts.services import add_verified_account
from competition.common.deadlines import get_viewer_window
from competition.common.exceptions import ServiceError
from competition.courses.enrolments import invite_person
from competition.courses.services import update_course
from competition.leaderboard.ranking import Split
from competition.leaderboard.selectors import get_leaderboard
from competition.lifecycle.services import create_competition, publish_competition, release_results
from competition.models import AuditEntry
from competition.privacy.services import erase_student
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.final_selection import set_final_selection
from competition.teams.extensions import grant_extension, revoke_extension
from grading.deadlines.late_days import get_own_remaining_late_days
from grading.gradebook.overrides import set_override
from tests.grading.helpers import (
    LADDER,
    add_pass_mark,
    get_enrolment_id,
    list_points,
    load_gradebook,
    offset_from_deadline,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import ANSWER_KEY_CSV, Classroom, create_api_client, make_file


@pytest.fixture
def classroom(db):
    classroom = Classroom(late_days=5, grace_minutes=5, daily_limit=50)
    set_two_baseline_ladder(classroom)
    return classroom


def get_error_code(function, *arguments, **options):
    with pytest.raises(ServiceError) as raised:
        function(*arguments, **options)
    return raised.value.code


@pytest.mark.parametrize(
    ("delay", "expected"),
    [({"minutes": 5}, 100), ({"minutes": 5, "seconds": 1}, 90), ({"days": 2, "hours": 2}, 70)],
)
def test_late_penalty_applies_to_each_started_day_after_grace_period(classroom, delay, expected):
    classroom.submit(
        student := classroom.add_student(), private=30, at=offset_from_deadline(classroom, **delay)
    )
    assert list_points(classroom, student) == [expected]


def test_late_penalty_counts_25_hour_day_once(db):
    with time_machine.travel(datetime(2030, 10, 20, tzinfo=UTC)):
        classroom = Classroom(late_days=3, deadline=datetime(2030, 10, 26, 12, tzinfo=UTC))
        add_pass_mark(classroom)
        classroom.submit(student := classroom.add_student(), at=offset_from_deadline(classroom, hours=25))
        assert list_points(classroom, student) == [90]


def test_late_submission_counts_only_if_it_raises_grade_and_earns_no_rank(classroom):
    set_scheme(classroom, LADDER, {"kind": "rank", "title": "Rank", "points": 5})
    worsened, improved, repeatedly_late = (
        classroom.add_student(),
        classroom.add_student(),
        classroom.add_student(),
    )
    classroom.submit(worsened, public=5, private=30)
    classroom.submit(worsened, public=10, private=0, at=offset_from_deadline(classroom, hours=1))
    classroom.submit(improved, private=15)
    classroom.submit(improved, private=37, at=offset_from_deadline(classroom, hours=1))
    classroom.submit(repeatedly_late, public=5, private=30, at=offset_from_deadline(classroom, hours=1))
    for public in (9, 10):
        classroom.submit(
            repeatedly_late, public=public, private=0, at=offset_from_deadline(classroom, days=3)
        )
    assert list_points(classroom, worsened, improved, repeatedly_late) == [105, 90, 90]


def test_grade_names_late_submission_that_earns_nothing(classroom):
    late = classroom.submit(classroom.add_student(), private=0, at=offset_from_deadline(classroom, hours=1))
    assert load_gradebook(classroom).rows[0].grade.entry_id == late.pk


def test_late_finalists_are_selected_by_public_score(classroom):
    student = classroom.add_student()
    for public, private in ((9, 15), (8, 15), (1, 37)):
        classroom.submit(student, public, private, at=offset_from_deadline(classroom, hours=1))
    assert list_points(classroom, student) == [45]


def test_late_penalty_follows_extension_and_deadline_changes(classroom):
    _, (first, second) = classroom.add_team("Ours")
    classroom.submit(first, private=30, at=offset_from_deadline(classroom, days=2, hours=2))
    assert list_points(classroom, first, second) == [70, 70]
    extension = grant_extension(
        classroom.get_viewer(),
        offset_from_deadline(classroom, days=3),
        "Ill",
        enrolment_id=get_enrolment_id(second),
    )
    assert list_points(classroom, first, second) == [100, 100]
    assert [row.team for row in get_leaderboard(classroom.get_viewer(), Split.PRIVATE).rows if row.rank] == [
        "Ours"
    ]
    revoke_extension(classroom.get_viewer(), extension.pk)
    assert [row.team for row in get_leaderboard(classroom.get_viewer(), Split.PRIVATE).rows if row.rank] == []
    classroom.update_competition(deadline=offset_from_deadline(classroom, days=1))
    assert list_points(classroom, first) == [80]
    assert [entry.reason for entry in AuditEntry.objects.filter(action="extension")] == ["", "Ill"]


@pytest.mark.parametrize("moved_date", ["extension", "deadline"])
def test_later_due_date_never_lowers_grade(classroom, moved_date):
    classroom.update_competition(final_picks=1)
    selecting_student, other_student = classroom.add_student(), classroom.add_student()
    set_final_selection(
        classroom.get_viewer(selecting_student),
        classroom.submit(selecting_student, public=5, private=15).pk,
        True,
    )
    classroom.submit(selecting_student, public=9, private=30, at=offset_from_deadline(classroom, hours=1))
    classroom.submit(other_student, public=5, private=30)
    classroom.submit(other_student, public=9, private=0, at=offset_from_deadline(classroom, hours=1))
    assert list_points(classroom, selecting_student, other_student) == [90, 100]
    new_deadline = offset_from_deadline(classroom, days=1)
    if moved_date == "deadline":
        classroom.update_competition(deadline=new_deadline)
    else:
        for student in (selecting_student, other_student):
            grant_extension(
                classroom.get_viewer(), new_deadline, "Outage", enrolment_id=get_enrolment_id(student)
            )
    assert list_points(classroom, selecting_student, other_student) == [100, 100]


def test_extension_applies_to_student_who_creates_account_later(classroom):
    invited = invite_person(classroom.staff, "invited@example.edu")
    grant_extension(
        classroom.get_viewer(),
        offset_from_deadline(classroom, days=9),
        "Joined late",
        enrolment_id=invited.pk,
    )
    student = add_verified_account("invited@example.edu")
    classroom.submit(student, private=30, at=offset_from_deadline(classroom, days=8))
    assert list_points(classroom, student) == [100]


@pytest.mark.both_databases
def test_group_gets_extension_of_member_without_account(classroom):
    classroom.update_competition(teams_from_groups=True)
    teammate, absent = classroom.add_student(), invite_person(classroom.staff, "absent@example.edu")
    classroom.course.enrolments.roster().update(group="Lab 4")
    other, later = classroom.add_student(), offset_from_deadline(classroom, days=1)
    for student in (teammate, other):
        classroom.submit(student, private=30, at=later)
    grant_extension(classroom.get_viewer(), later, "Ill", enrolment_id=absent.pk)
    assert list_points(classroom, teammate, other) == [100, 90]
    erase_student(classroom.staff, absent.pk, "Asked")
    assert list_points(classroom, teammate, other) == [100, 90]


def test_group_without_team_gets_extension_of_member(classroom):
    classroom.update_competition(teams_from_groups=True)
    recipient, teammate = classroom.add_student(), classroom.add_student()
    classroom.course.enrolments.roster().update(group="Lab 4")
    other = classroom.add_student()
    grant_extension(
        classroom.get_viewer(),
        offset_from_deadline(classroom, days=1),
        "Ill",
        enrolment_id=get_enrolment_id(recipient),
    )
    extended = [
        get_viewer_window(classroom.get_viewer(student)).is_extended
        for student in (recipient, teammate, other)
    ]
    assert extended == [True, True, False]


def test_grant_extension_replaces_previous_one(classroom):
    team, _ = classroom.add_team("Ours")
    client, url = create_api_client(classroom.instructor), "/api/v1/competitions/pets/extensions/"
    for days in (3, 1):
        body = {
            "team_id": team.pk,
            "deadline": offset_from_deadline(classroom, days=days).isoformat(),
            "reason": f"{days} days",
        }
        assert client.post(url, body, format="json").status_code == 201
    assert [
        (extension["team"], extension["student"], extension["reason"])
        for extension in client.get(url).json()["results"]
    ] == [("Ours", None, "1 days")]


def test_grant_extension_rejects_invalid_arguments(classroom):
    team, _ = classroom.add_team("Ours")
    later, staff = offset_from_deadline(classroom, days=1), classroom.get_viewer()
    foreign, _ = Classroom("other", "other-pets").add_team("Theirs")
    assert get_error_code(grant_extension, staff, later, "", team_id=team.pk) == "reason_required"
    assert get_error_code(grant_extension, staff, later, "Ill") == "team_or_student"
    assert (
        get_error_code(grant_extension, staff, offset_from_deadline(classroom), "Ill", team_id=team.pk)
        == "not_later"
    )
    assert (
        get_error_code(
            grant_extension, staff, later, "Ill", enrolment_id=get_enrolment_id(classroom.add_assistant())
        )
        == "not_found"
    )
    assert get_error_code(grant_extension, staff, later, "Ill", team_id=foreign.pk) == "not_found"


def test_extension_after_release_removes_penalty_without_reopening(classroom):
    team, (student, _) = classroom.add_team("Ours")
    classroom.update_competition(deadline=offset_from_now(days=-5, hours=-1))
    classroom.submit(student, private=15, at=offset_from_deadline(classroom, hours=1))
    release_results(classroom.get_viewer())
    classroom.submit(student, private=37)
    assert list_points(classroom, student) == [45]
    assert (
        get_error_code(
            grant_extension, classroom.get_viewer(), offset_from_now(hours=1), "Ill", team_id=team.pk
        )
        == "released"
    )
    assert not classroom.competition.extensions.exists()
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=1), "Ill", team_id=team.pk)
    classroom.update_competition(title="Renamed")
    classroom.submit(student, private=37)
    assert list_points(classroom, student) == [50]


def test_free_late_days_are_used_per_student_in_deadline_order(classroom):
    update_course(classroom.staff, {"late_day_budget": 3})
    _, (late_student, teammate) = classroom.add_team("Ours")
    classroom.submit(late_student, private=30, at=offset_from_deadline(classroom, days=2, hours=2))
    assert list_points(classroom, late_student, teammate) == [100, 100]

    settings = {"title": "Earlier", "deadline": offset_from_deadline(classroom, days=-3), "late_days": 2}
    publish_competition(
        create_competition(
            classroom.staff, "earlier", settings, make_file(ANSWER_KEY_CSV), ScoringOptions("accuracy")
        )
    )
    classroom.slug = "earlier"
    add_pass_mark(classroom)
    classroom.submit(late_student, at=offset_from_deadline(classroom, days=1, hours=2))
    classroom.submit(
        teammate, content=make_file("not predictions"), at=offset_from_deadline(classroom, days=1)
    )
    assert list_points(classroom, late_student) == [100]
    classroom.slug = "pets"
    assert list_points(classroom, late_student, teammate) == [80, 100]

    classroom.slug = "earlier"
    set_override(classroom.get_viewer(), get_enrolment_id(late_student), None, "Ill")
    classroom.slug = "pets"
    assert list_points(classroom, late_student) == [100]


def test_remaining_late_days_do_not_depend_on_private_scores(classroom):
    update_course(classroom.staff, {"late_day_budget": 3})
    helped, not_helped = classroom.add_student(), classroom.add_student()
    for student, late_private in ((helped, 30), (not_helped, 0)):
        classroom.submit(student, private=15)
        classroom.submit(student, private=late_private, at=offset_from_deadline(classroom, hours=1))
    assert [
        get_own_remaining_late_days(classroom.get_viewer(student)) for student in (helped, not_helped)
    ] == [2, 2]
    set_scheme(classroom, LADDER, late_penalty=0)
    assert get_own_remaining_late_days(classroom.get_viewer(helped)) == 3
