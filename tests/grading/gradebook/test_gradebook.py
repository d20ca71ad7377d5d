"""Which students have a row in the gradebook, and what their grade is."""

from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competition.accounts.services import add_verified_account
from competition.common.exceptions import ServiceError
from competition.corrections.services import correct_answer_key
from competition.courses.enrolments import invite_person, update_enrolment
from competition.models import Team
from competition.scoring.answer_keys import ScoringOptions
from competition.teams.extensions import grant_extension
from competition.teams.services import leave_team, merge_teams
from competition.teams.staff_services import move_student
from grading.gradebook.overrides import remove_override, set_override
from grading.gradebook.selectors import calculate_points
from grading.marking.reports import get_latest_reports, get_report, submit_report
from grading.marking.services import set_mark
from grading.saved_schemes.selectors import get_scheme
from tests.grading.helpers import (
    EXAM,
    LADDER,
    REPORT,
    add_pass_mark,
    get_enrolment_id,
    list_points,
    load_gradebook,
    offset_from_deadline,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    Classroom,
    create_api_client,
    create_web_client,
    make_file,
    run_workers,
)

SWAPPED_ANSWER_KEY_CSV = ANSWER_KEY_CSV.replace("cat", "x").replace("dog", "cat").replace("x", "dog")


def swap_answer_key_labels(classroom):
    solution = correct_answer_key(
        classroom.get_viewer(),
        make_file(SWAPPED_ANSWER_KEY_CSV),
        ScoringOptions("accuracy"),
        "Labels swapped",
    )
    run_workers()
    return solution


def test_gradebook_has_row_only_for_roster_students(classroom):
    classroom.add_baseline("Simple", public=5, private=20)
    _, (first, second) = classroom.add_team("Ours")
    idle, dropped, _assistant = classroom.add_student(), classroom.add_student(), classroom.add_assistant()
    invite_person(classroom.staff, "invited@example.edu")
    update_enrolment(classroom.staff, get_enrolment_id(dropped), dropped=True)
    unconfirmed = classroom.add_student()
    unconfirmed.enrolments.update(on_roster=False)
    for user in (first, unconfirmed, classroom.instructor):
        classroom.submit(user, private=21)
    rows = create_api_client(classroom.instructor).get("/api/v1/competitions/pets/grades/").json()["results"]
    assert {row["email"]: (row["team"], row["points"]) for row in rows} == {
        first.email: ("Ours", 100),
        second.email: ("Ours", 100),
        idle.email: (None, 0),
        "invited@example.edu": (None, 0),
    }


def test_grade_uses_final_submission_not_best_private_score(classroom):
    classroom.update_competition(final_picks=1)
    set_two_baseline_ladder(classroom)
    student = classroom.add_student()
    classroom.submit(student, public=2, private=37)
    final = classroom.submit(student, public=9, private=15)
    (row,) = load_gradebook(classroom).rows
    assert (row.points, row.grade.entry_id) == (50, final.pk)


def test_outsiders_and_disqualified_teams_affect_neither_rank_nor_best_score(classroom):
    classroom.update_competition(open_to_outsiders=True)
    classroom.add_baseline("Simple", public=5, private=10)
    distance = {"kind": "distance", "title": "Score", "points": 10}
    set_scheme(
        classroom, distance, {"kind": "rank", "title": "Rank", "points": 2, "places": [1]}, REPORT, EXAM
    )
    outsider = add_verified_account("outsider@example.edu")
    disqualified, best, next_best = classroom.add_student(), classroom.add_student(), classroom.add_student()
    for user, private in ((outsider, 37), (disqualified, 36), (best, 30), (next_best, 20)):
        classroom.submit(user, private=private)
    set_mark(classroom.get_viewer(), "report", classroom.get_viewer(disqualified).team.pk, Decimal(20))
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(disqualified), Decimal(7))
    Team.objects.filter(pk=classroom.get_viewer(disqualified).team.pk).update(disqualified=True)
    assert list_points(classroom, disqualified, best, next_best) == [7, 12, 6]


@pytest.mark.both_databases
def test_merged_team_keeps_submissions_report_and_mark(classroom):
    set_two_baseline_ladder(classroom, REPORT)
    (small, (joiner,)), (large, (teammate, _)) = (
        classroom.add_team("Small", size=1),
        classroom.add_team("Large"),
    )
    classroom.submit(joiner, private=15)
    report = submit_report(
        classroom.get_viewer(joiner), "report", make_file("Ours"), received_at=offset_from_now()
    )
    set_mark(classroom.get_viewer(), "report", small.pk, Decimal(5))
    merge_teams(classroom.get_viewer(joiner), large.join_code)
    assert list_points(classroom, joiner, teammate) == [55, 55]
    assert (
        get_report(classroom.get_viewer(teammate), report.pk)
        == get_latest_reports(classroom.competition)[large.pk]["report"]
    )
    set_mark(classroom.get_viewer(), "report", large.pk, Decimal(3))
    assert list_points(classroom, joiner, teammate) == [53, 53]
    set_mark(classroom.get_viewer(), "report", large.pk, None)
    assert list_points(classroom, joiner) == [50]


def test_former_member_does_not_share_team_grade(classroom):
    add_pass_mark(classroom)
    _, (teammate, former_member) = classroom.add_team("Ours")
    classroom.submit(former_member)
    leave_team(classroom.get_viewer(former_member))
    assert list_points(classroom, teammate, former_member) == [100, 0]


def test_group_member_without_account_shares_group_grade(db):
    classroom = Classroom(teams_from_groups=True)
    add_pass_mark(classroom)
    uploader = classroom.add_student()
    invite_person(classroom.staff, "absent@example.edu")
    classroom.course.enrolments.roster().update(group="Group 1")
    classroom.submit(uploader)
    assert [(row.team, row.points) for row in load_gradebook(classroom).rows] == [("Group 1", 100)] * 2


def test_group_does_not_share_grade_of_moved_member(db):
    classroom = Classroom(teams_from_groups=True)
    add_pass_mark(classroom)
    misplaced, idle = classroom.add_student(), classroom.add_student()
    classroom.course.enrolments.roster().update(group="Group 1")
    classroom.submit(misplaced)
    other_team = classroom.submit(classroom.add_student()).team
    move_student(classroom.get_viewer(), misplaced.pk, other_team.pk, "Listed in the wrong group")
    assert list_points(classroom, misplaced, idle) == [100, 0]


def test_marks_and_overrides_survive_submissions_rescoring_and_scheme_changes(classroom):
    set_two_baseline_ladder(classroom, REPORT, EXAM)
    team, (marked, overridden, excused) = classroom.add_team("Ours", size=3)
    set_mark(classroom.get_viewer(classroom.add_assistant()), "report", team.pk, Decimal("12.5"), "Clear.")
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(marked), Decimal(30))
    set_override(classroom.get_viewer(), get_enrolment_id(overridden), Decimal(7), "Did not take part")
    set_override(classroom.get_viewer(), get_enrolment_id(excused), None, "Ill")
    classroom.submit(marked, private=30)
    assert list_points(classroom, marked, overridden, excused) == [Decimal("142.5"), 7, None]
    swap_answer_key_labels(classroom)
    set_scheme(classroom, LADDER)
    set_scheme(classroom, EXAM, {**REPORT, "key": "report", "title": "Paper"}, LADDER)
    assert list_points(classroom, marked, overridden, excused) == [Decimal("42.5"), 7, None]
    remove_override(classroom.get_viewer(), get_enrolment_id(overridden))
    assert list_points(classroom, overridden) == [Decimal("12.5")]


@pytest.mark.parametrize(
    ("value", "reason", "code"), [(50, " ", "reason_required"), (875, "Typo", "bad_points")]
)
def test_set_override_rejects_blank_reason_and_excessive_points(classroom, value, reason, code):
    with pytest.raises(ServiceError) as raised:
        set_override(
            classroom.get_viewer(), get_enrolment_id(classroom.add_student()), Decimal(value), reason
        )
    assert raised.value.code == code


def test_student_grade_page_returns_404_for_oversized_id(classroom):
    assert (
        create_web_client(classroom.instructor).get(f"/c/pets/manage/gradebook/{10**30}/").status_code == 404
    )


def test_calculate_points_uses_given_answer_key(classroom):
    set_two_baseline_ladder(classroom)
    student, first_key = classroom.add_student(), classroom.competition.active_solution
    classroom.submit(student, private=15)
    classroom.submit(other := classroom.add_student(), private=5)
    second_key = swap_answer_key_labels(classroom)
    ids = get_enrolment_id(student), get_enrolment_id(other)
    assert calculate_points(classroom.competition, first_key) == dict(zip(ids, [50, 0], strict=True))
    assert calculate_points(classroom.competition, second_key) == dict(zip(ids, [50, 100], strict=True))


def test_scheme_preview_shows_effect_and_saves_nothing(classroom):
    set_two_baseline_ladder(classroom)
    classroom.submit(halfway := classroom.add_student(), private=15)
    classroom.submit(classroom.add_student(), private=30)
    scheme = {"parts": [{**LADDER, "steps": [80, 100]}]}
    effect = (
        create_api_client(classroom.instructor)
        .post("/api/v1/competitions/pets/scheme/preview/", scheme, format="json")
        .json()
    )
    assert [
        (change["after"]["email"], change["before"]["points"], change["after"]["points"])
        for change in effect["changes"]
    ] == [(halfway.email, 50, 80)]
    assert (effect["before"]["mean"], effect["after"]["mean"]) == (75, 90)
    assert effect["after"]["histogram"] == [0] * 8 + [1, 1]
    assert get_scheme(classroom.competition).parts[0].steps == []


def test_grading_pages_query_count_is_independent_of_class_size(classroom):
    classroom.course.late_day_budget = 2
    classroom.course.save()
    classroom.update_competition(late_days=2)
    set_two_baseline_ladder(classroom, REPORT, EXAM)
    client = create_web_client(classroom.instructor)

    def add_graded_team(name):
        team, (first, second) = classroom.add_team(name)
        grant_extension(
            classroom.get_viewer(), offset_from_deadline(classroom, hours=team.pk), "Ill", team_id=team.pk
        )
        classroom.submit(first)
        classroom.submit(first, at=offset_from_deadline(classroom, days=1))
        submit_report(classroom.get_viewer(first), "report", make_file("Ours"), received_at=offset_from_now())
        set_mark(classroom.get_viewer(), "report", team.pk, Decimal(1))
        set_mark(classroom.get_viewer(), "exam", get_enrolment_id(first), Decimal(1))
        set_override(classroom.get_viewer(), get_enrolment_id(second), Decimal(1), "Asked")

    def count_queries():
        with CaptureQueriesContext(connection) as captured:
            for page in ("gradebook", "marking", "extensions"):
                assert client.get(f"/c/pets/manage/{page}/").status_code == 200
            assert (
                "Before you download"
                in client.post("/c/pets/manage/gradebook/export/", {"lms": "moodle"}).text
            )
            assert client.get("/courses/ml/grades/").status_code == 200
        return len(captured)

    add_graded_team("First")
    one_team_query_count = count_queries()
    for name in ("Second", "Third", "Fourth"):
        add_graded_team(name)
    assert count_queries() == one_team_query_count
