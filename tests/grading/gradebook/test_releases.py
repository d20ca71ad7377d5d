"""Releasing grades, and what students see before and after."""

from decimal import Decimal

import pytest
from django.urls import reverse

from competition.baselines.services import create_predictions_baseline, create_threshold_baseline
from competition.common.exceptions import ServiceError
from competition.corrections.services import correct_answer_key
from competition.courses.enrolments import update_enrolment
from competition.scoring.answer_keys import ScoringOptions
from competition.teams.memberships import remove_team_member
from competition.teams.services import set_team_name
from grading.gradebook.overrides import remove_override, set_override
from grading.gradebook.release_checks import run_release_checks
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from tests.grading.helpers import (
    EXAM,
    LADDER,
    REPORT,
    add_pass_mark,
    get_enrolment_id,
    list_points,
    load_gradebook,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    create_api_client,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)
from tests.support.forms import read_form

CHANGES_URL = "/c/pets/manage/gradebook/changes/"
OWN_GRADE_URL = "/api/v1/competitions/pets/grades/own/"


def get_release_error_code(classroom, fingerprint=""):
    with pytest.raises(ServiceError) as raised:
        release_grades(classroom.get_viewer(), fingerprint)
    return raised.value.code


def get_own_points(user):
    grade = create_api_client(user).get(OWN_GRADE_URL).json()["grade"]
    return grade and grade["points"]


def test_student_views_reveal_no_private_score_before_grade_release(classroom):
    set_two_baseline_ladder(classroom, REPORT)
    strong, weak = classroom.add_student(), classroom.add_student()
    classroom.submit(strong, private=30)
    classroom.submit(weak, private=5)
    set_mark(
        classroom.get_viewer(), "report", classroom.get_viewer(strong).team.pk, Decimal(7), "Well argued."
    )

    def get_visible_data(user):
        client = create_api_client(user)
        (total,) = client.get("/api/v1/courses/ml/grades/").json()["results"]
        page = create_web_client(user).get("/courses/ml/grades/").text.partition("<main>")[2]
        return client.get(OWN_GRADE_URL).json(), total["percent"], total["points"], page

    assert get_visible_data(strong) == get_visible_data(weak)
    assert get_release_error_code(classroom) == "results_not_released"
    classroom.release_results()
    assert get_visible_data(strong) == get_visible_data(weak)
    release_grades(classroom.get_viewer())
    assert [get_own_points(strong), get_own_points(weak)] == [107, 0]
    assert "Well argued." in create_web_client(strong).get("/c/pets/grade/").text
    assert "Well argued." not in create_web_client(weak).get("/c/pets/grade/").text


def test_release_grades_requires_closed_items_marks_fitting_scheme_and_scored_baselines(classroom):
    set_two_baseline_ladder(classroom, {**REPORT, "due": offset_from_now(days=30)}, EXAM)
    team, (student, _) = classroom.add_team("Ours")
    submit_report(classroom.get_viewer(student), "report", make_file("Ours"), received_at=offset_from_now())
    classroom.release_results()
    assert get_release_error_code(classroom) == "still_open"
    set_scheme(classroom, LADDER, REPORT, EXAM)
    assert get_release_error_code(classroom) == "not_marked"
    set_mark(classroom.get_viewer(), "report", team.pk, Decimal(1))
    assert get_release_error_code(classroom) == "not_marked"
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(1))
    set_scheme(classroom, {**LADDER, "steps": [30, 60, 100]}, REPORT, EXAM)
    assert get_release_error_code(classroom) == "scheme_does_not_fit"
    create_predictions_baseline(classroom.get_viewer(), "Third", make_predictions(9, 30))
    assert get_release_error_code(classroom) == "baseline_not_scored"
    run_workers()
    assert [finding.message for finding in run_release_checks(load_gradebook(classroom))] == [
        "“Exam” has no mark for 1 student, which counts as 0."
    ]
    client, url = create_web_client(classroom.instructor), reverse("release_grades", args=["pets"])
    confirmation_page = client.post(url)
    assert "no mark for 1 student" in confirmation_page.text
    assert not classroom.competition.grade_releases.exists()
    client.post(url, read_form(confirmation_page, "confirmed"))
    assert get_own_points(student) == 2


def test_release_grades_rejects_stale_fingerprint(classroom):
    add_pass_mark(classroom)
    student = classroom.add_student()
    classroom.release_results()
    stale_fingerprint = load_gradebook(classroom).fingerprint
    set_override(classroom.get_viewer(), get_enrolment_id(student), Decimal(5), "Asked")
    assert get_release_error_code(classroom, stale_fingerprint) == "grades_changed"
    first = release_grades(classroom.get_viewer(), load_gradebook(classroom).fingerprint)
    assert release_grades(classroom.get_viewer()) == first


def change_scheme(classroom, team, student):
    set_scheme(classroom, {**LADDER, "steps": [60, 100]})


def change_answer_key(classroom, team, student):
    fewer_rows = ANSWER_KEY_CSV.replace("Private", "Ignored", 15)
    correct_answer_key(
        classroom.get_viewer(), make_file(fewer_rows), ScoringOptions("accuracy"), "Leaked rows"
    )
    run_workers()


def add_baseline(classroom, team, student):
    create_threshold_baseline(classroom.get_viewer(), "Perfect", 1.0)


def remove_member(classroom, team, student):
    remove_team_member(team, student)


def override_grade(classroom, team, student):
    set_override(classroom.get_viewer(), get_enrolment_id(student), Decimal(77), "Appeal")


@pytest.mark.parametrize(
    ("change", "expected_points", "cause"),
    [
        (change_scheme, 60, "Baselines"),
        (change_answer_key, 0, "Baselines"),
        (add_baseline, 33.33, "Baselines"),
        (remove_member, 0, "Team"),
        (override_grade, 77, "Override"),
    ],
)
def test_change_after_release_requires_approval(classroom, change, expected_points, cause):
    set_two_baseline_ladder(classroom)
    team, (student, _) = classroom.add_team("Ours")
    classroom.submit(student, private=15)
    classroom.release_results()
    release = release_grades(classroom.get_viewer())
    assert (release.solution, load_gradebook(classroom).differences) == (
        classroom.competition.active_solution,
        [],
    )

    change(classroom, team, student)
    staff, url = create_api_client(classroom.instructor), "/api/v1/competitions/pets/grades/release/"
    status = staff.get(url).json()
    difference = status["differences"][0]
    assert (difference["before"]["points"], difference["after"]["points"]) == (50, expected_points)
    assert difference["causes"][0] == cause
    assert get_own_points(student) == list_points(classroom, student)[0] == 50
    assert (
        "Review the changes" in create_web_client(classroom.instructor).get("/c/pets/manage/gradebook/").text
    )

    assert staff.post(url, {"fingerprint": status["fingerprint"]}).json()["differences"] == []
    assert get_own_points(student) == expected_points


@pytest.mark.both_databases
def test_approval_can_be_limited_to_selected_students_or_to_gains(classroom):
    set_two_baseline_ladder(classroom)
    appealed, *others = students = [classroom.add_student() for _ in range(3)]
    for student, private in zip(students, (5, 15, 30), strict=True):
        classroom.submit(student, private=private)
    classroom.release_results()
    release_grades(classroom.get_viewer())
    override_grade(classroom, None, appealed)
    set_scheme(classroom, {**LADDER, "points": 90, "steps": [60, 90]}, out_of=100)
    client, url = create_web_client(classroom.instructor), "/c/pets/manage/gradebook/release/"

    def get_visible_data():
        own_points = list(map(get_own_points, students))
        assert own_points == list_points(classroom, *students)
        return own_points

    client.post(url, {"only": "selected"})
    assert get_visible_data() == [0, 50, 100]
    client.post(url, {"only": "selected", "student": [get_enrolment_id(appealed)]})
    assert get_visible_data() == [77, 50, 100]
    client.post(url, {"only": "no_losses"})
    assert get_visible_data() == [77, 60, 100]
    shown_points = [
        create_api_client(user).get(OWN_GRADE_URL).json()["wording"]["rules"][0]["points"] for user in others
    ]
    assert shown_points == [90, 100]
    client.post(url)
    assert (get_visible_data(), load_gradebook(classroom).differences) == ([77, 60, 90], [])


def test_partial_release_is_rejected_initially_and_after_full_points_change(classroom):
    add_pass_mark(classroom)
    first, _ = classroom.add_student(), classroom.add_student()
    classroom.release_results()
    api, body = create_api_client(classroom.instructor), {"enrolment_ids": [get_enrolment_id(first)]}

    def post_approval():
        return api.post("/api/v1/competitions/pets/grades/release/", body, format="json").json()["code"]

    assert post_approval() == "not_released"
    release_grades(classroom.get_viewer())
    set_scheme(classroom, {"kind": "target", "title": "Baselines", "points": 10})
    assert post_approval() == "full_points_changed"


def test_out_of_range_marks_and_overrides_block_release(classroom):
    student = classroom.add_student()
    classroom.release_results()
    set_scheme(classroom, {**EXAM, "points": 100})
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(40))
    override_grade(classroom, None, student)
    set_scheme(classroom, EXAM)
    assert get_release_error_code(classroom) == "marks_off_scale"
    set_scheme(classroom, {**EXAM, "marked_out_of": 100})
    assert get_release_error_code(classroom) == "overrides_off_scale"
    remove_override(classroom.get_viewer(), get_enrolment_id(student))
    release_grades(classroom.get_viewer())
    assert get_own_points(student) == 12


def test_release_checks_name_team_without_score_after_key_correction(classroom):
    _, (student, _) = classroom.add_team("Ours")
    classroom.submit(student)
    classroom.submit(classroom.add_student(), content=make_file("not predictions"))
    correct_answer_key(
        classroom.get_viewer(),
        make_file(f"{ANSWER_KEY_CSV}99,cat,Private\n"),
        ScoringOptions("accuracy"),
        "A row more",
    )
    run_workers()
    messages = {finding.code: finding.message for finding in run_release_checks(load_gradebook(classroom))}
    assert messages["uploads_without_score"].endswith("answer key: Ours.")


@pytest.mark.parametrize(("days", "expected"), [(-1, [True]), (0, [False]), (1, [])])
def test_release_checks_block_checkpoint_due_before_publication(classroom, days, expected):
    set_scheme(
        classroom, {"kind": "checkpoint", "title": "Start", "points": 5, "due": offset_from_now(days=days)}
    )
    classroom.submit(classroom.add_student())
    assert [
        finding.blocks
        for finding in run_release_checks(load_gradebook(classroom))
        if finding.code == "checkpoint_too_early"
    ] == expected


def test_differences_include_new_student_but_not_renamed_team(classroom):
    add_pass_mark(classroom)
    team, _ = classroom.add_team("Ours")
    classroom.release_results()
    release_grades(classroom.get_viewer())
    set_team_name(team, "Renamed")
    newcomer = classroom.add_student()
    assert list_points(classroom, newcomer) == [None]
    assert [
        (difference.after.email, difference.causes) for difference in load_gradebook(classroom).differences
    ] == [(newcomer.email, ["New on the roster"])]
    update_enrolment(classroom.staff, get_enrolment_id(newcomer), dropped=True)
    assert load_gradebook(classroom).differences == []


def test_course_export_reports_override_that_awaits_approval(classroom):
    add_pass_mark(classroom)
    student = classroom.add_student()
    classroom.release_results()
    release_grades(classroom.get_viewer())
    api, url = (
        create_api_client(classroom.instructor),
        "/api/v1/courses/ml/grades/export/?lms=csv&dry_run=true",
    )
    assert api.get(url).json()["notes"] == []
    override_grade(classroom, None, student)
    assert api.get(url).json()["notes"] == [
        "“Pets”: These are the released grades, without the 1 change still to approve."
    ]


def test_approval_is_blocked_only_for_team_with_report_extension(classroom):
    set_scheme(classroom, REPORT)
    (team, (extended,)), other = classroom.add_team("Extended", size=1), classroom.add_student()
    classroom.release_results()
    release_grades(classroom.get_viewer())
    classroom.competition.extensions.create(
        team=team, extends="item:report", deadline=offset_from_now(days=3)
    )
    for student in (extended, other):
        set_override(classroom.get_viewer(), get_enrolment_id(student), Decimal(9), "Appeal")
    with assert_raises_code("still_open"):
        release_grades(classroom.get_viewer(), enrolment_ids=[get_enrolment_id(extended)])
    assert "Approve the 1 of other teams" in create_web_client(classroom.instructor).get(CHANGES_URL).text
    release_grades(classroom.get_viewer())
    assert [get_own_points(extended), get_own_points(other)] == [0, 9]
    assert get_release_error_code(classroom) == "still_open"
