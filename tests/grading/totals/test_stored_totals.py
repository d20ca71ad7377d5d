"""Stored course totals: every input invalidates them, and only as far as it has to."""

from contextlib import contextmanager
from decimal import Decimal
from io import BytesIO

import pytest
import time_machine
from django.db import transaction

from competition.accounts.services import add_verified_account
from competition.baselines.services import create_threshold_baseline
from competition.corrections.services import correct_answer_key
from competition.courses.enrolments import invite_person, unbind_account, update_enrolment
from competition.courses.services import update_course
from competition.lifecycle.services import create_competition, publish_competition, withdraw_competition
from competition.models import Job, Role
from competition.privacy.services import erase_student
from competition.rosters.services import import_roster, read_roster_file
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.final_selection import set_final_selection
from competition.submissions.moderation import restore_submission, void_submission
from competition.teams.extensions import grant_extension, revoke_extension
from competition.teams.services import join_team, leave_team
from competition.teams.staff_services import move_student, update_team
from grading.gradebook.overrides import remove_override, set_override
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.totals import selectors
from grading.totals.services import set_weights
from tests.grading.helpers import (
    EXAM,
    LADDER,
    REPORT,
    add_pass_mark,
    get_enrolment_id,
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

pytestmark = pytest.mark.both_databases

URL = "/api/v1/courses/ml/grades/"


@pytest.fixture
def classroom(db):
    classroom = Classroom(late_days=5, final_picks=1)
    set_two_baseline_ladder(classroom, EXAM, REPORT)
    classroom.team, (classroom.ann,) = classroom.add_team("Ann", size=1)
    classroom.api = create_api_client(classroom.instructor)
    return classroom


@pytest.fixture
def graded_slugs(monkeypatch):
    """The slug of each competition whose column is calculated."""
    slugs, read_column_grades = [], selectors._read_column_grades

    def record_call(competition, students):
        slugs.append(competition.slug)
        return read_column_grades(competition, students)

    monkeypatch.setattr(selectors, "_read_column_grades", record_call)
    return slugs


def get_totals(classroom):
    return classroom.api.get(URL).json()["results"]


@contextmanager
def assert_totals_change(classroom):
    """Assert that the block changes the totals, to what they are without any stored result."""
    before = get_totals(classroom)
    yield
    after = get_totals(classroom)
    with transaction.atomic():
        Job.objects.all().delete()
        expected = get_totals(classroom)
        transaction.set_rollback(True)
    assert after == expected
    assert after != before


def add_competition(classroom, slug, **deadline_offset):
    settings = {"title": slug, "deadline": offset_from_deadline(classroom, **deadline_offset), "late_days": 5}
    answer_key = make_file(ANSWER_KEY_CSV)
    viewer = create_competition(classroom.staff, slug, settings, answer_key, ScoringOptions("accuracy"))
    create_threshold_baseline(viewer, "Pass mark", 0.0)
    publish_competition(viewer)
    return viewer


def release_results_with_marks(classroom):
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(classroom.ann), Decimal(0))
    set_mark(classroom.get_viewer(), "report", classroom.team.pk, Decimal(0))
    classroom.release_results()


def import_roster_text(classroom, text):
    import_roster(classroom.staff, read_roster_file(classroom.staff, BytesIO(text.encode())))


def test_totals_follow_submissions_baselines_and_answer_key(classroom):
    with assert_totals_change(classroom):
        first = classroom.submit(classroom.ann, public=5, private=15)
    second = classroom.submit(classroom.ann, public=6, private=30, score=False)
    with assert_totals_change(classroom):
        run_workers()
    with assert_totals_change(classroom):
        void_submission(classroom.get_viewer(), second.pk, "Copied")
    with assert_totals_change(classroom):
        restore_submission(classroom.get_viewer(), second.pk, "Not copied")
    with assert_totals_change(classroom):
        set_final_selection(classroom.get_viewer(classroom.ann), first.pk, True)
    with assert_totals_change(classroom):
        create_threshold_baseline(classroom.get_viewer(), "Hard", 0.99)
    flipped = ANSWER_KEY_CSV.replace("cat", "?").replace("dog", "cat").replace("?", "dog")
    correct_answer_key(classroom.get_viewer(), make_file(flipped), ScoringOptions("accuracy"), "Swapped")
    set_final_selection(classroom.get_viewer(classroom.ann), first.pk, False)
    with assert_totals_change(classroom):
        run_workers()


def test_totals_follow_marks_overrides_schemes_weights_and_competitions(classroom):
    ann_id = get_enrolment_id(classroom.ann)
    with assert_totals_change(classroom):
        set_mark(classroom.get_viewer(), "exam", ann_id, Decimal(20))
    with assert_totals_change(classroom):
        set_mark(classroom.get_viewer(), "report", classroom.team.pk, Decimal(5))
    with assert_totals_change(classroom):
        set_override(classroom.get_viewer(), ann_id, Decimal(7), "Agreed")
    with assert_totals_change(classroom):
        remove_override(classroom.get_viewer(), ann_id)
    with assert_totals_change(classroom):
        set_scheme(classroom, {**LADDER, "points": 10}, EXAM, REPORT)
    with assert_totals_change(classroom):
        second = add_competition(classroom, "second", days=1)
    with assert_totals_change(classroom):
        set_weights(classroom.staff, {"second": Decimal(3)})
    with assert_totals_change(classroom):
        withdraw_competition(second)


def test_totals_follow_teams_and_roster(classroom):
    classroom.submit(classroom.ann, private=30)
    with assert_totals_change(classroom):
        bob = classroom.add_student()
    with assert_totals_change(classroom):
        join_team(classroom.get_viewer(bob), classroom.team.join_code)
    with assert_totals_change(classroom):
        leave_team(classroom.get_viewer(bob))
    with assert_totals_change(classroom):
        move_student(classroom.get_viewer(), bob.pk, classroom.team.pk, "Asked")
    for is_disqualified in (True, False):
        with assert_totals_change(classroom):
            update_team(classroom.get_viewer(), classroom.team.pk, "Rules", disqualified=is_disqualified)
    bob_id = get_enrolment_id(bob)
    for change in ({"dropped": True}, {"dropped": False}, {"role": Role.ASSISTANT}, {"role": Role.STUDENT}):
        with assert_totals_change(classroom):
            update_enrolment(classroom.staff, bob_id, **change)
    with assert_totals_change(classroom):
        import_roster_text(classroom, f"email,name\n{bob.email},Renamed\n")
    with assert_totals_change(classroom):
        unbind_account(classroom.staff, bob_id)
    with assert_totals_change(classroom):
        erase_student(classroom.get_viewer(), bob_id, "On request")


def test_totals_follow_group_of_student_without_account(db):
    classroom = Classroom(teams_from_groups=True)
    classroom.api = create_api_client(classroom.instructor)
    add_pass_mark(classroom)
    invite_person(classroom.staff, "bob@example.edu")
    import_roster_text(classroom, "email,group\nann@example.edu,Red\nbob@example.edu,Blue\n")
    classroom.submit(add_verified_account("ann@example.edu"))
    with assert_totals_change(classroom):
        import_roster_text(classroom, "email,group\nann@example.edu,Red\nbob@example.edu,Red\n")


def test_totals_follow_deadlines_extensions_and_late_days_of_earlier_competition(classroom):
    classroom.submit(classroom.ann, private=30, at=offset_from_deadline(classroom, days=1, hours=2))
    with assert_totals_change(classroom):
        classroom.update_competition(deadline=offset_from_deadline(classroom, days=-1))
    with assert_totals_change(classroom):
        deadline = offset_from_deadline(classroom, days=1)
        extension = grant_extension(classroom.get_viewer(), deadline, "Ill", team_id=classroom.team.pk)
    with assert_totals_change(classroom):
        revoke_extension(classroom.get_viewer(), extension.pk)
    with assert_totals_change(classroom):
        update_course(classroom.staff, {"late_day_budget": 3})
    add_competition(classroom, "earlier", days=-2)
    classroom.slug = "earlier"
    set_scheme(classroom, REPORT)
    classroom.submit(classroom.ann)
    points_before = get_totals(classroom)[0]["points"]["pets"]
    with assert_totals_change(classroom):
        received_at = offset_from_deadline(classroom, hours=1)
        submit_report(
            classroom.get_viewer(classroom.ann), "report", make_file("Text"), received_at=received_at
        )
    assert (points_before, get_totals(classroom)[0]["points"]["pets"]) == (100, 90)


def test_totals_and_export_follow_only_approved_changes_after_release(classroom):
    students = classroom.ann, classroom.add_student()
    classroom.submit(classroom.ann, private=30)
    release_results_with_marks(classroom)
    assert "Preview" in create_web_client(classroom.instructor).get("/courses/ml/grades/").text
    release_grades(classroom.get_viewer())
    assert "Preview" not in create_web_client(classroom.instructor).get("/courses/ml/grades/").text
    for student in students:
        set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(20))
    assert "2 changes" in classroom.api.get(f"{URL}export/?dry_run=true").json()["notes"][0]
    for enrolment_ids, expected in (([get_enrolment_id(classroom.ann)], [80, 0]), (None, [80, 13.33])):
        release_grades(classroom.get_viewer(), enrolment_ids=enrolment_ids)
        exported = classroom.api.get(f"{URL}export/?lms=moodle").getvalue().decode()
        for student, percent in zip(students, expected, strict=True):
            assert f"{student.email},{percent:.2f}," in exported
        assert [row["percent"] for row in get_totals(classroom)] == expected
        own_rows = [create_api_client(student).get(URL).json()["results"] for student in students]
        assert own_rows == [[row] for row in get_totals(classroom)]


def test_totals_do_not_depend_on_current_time(classroom):
    update_course(classroom.staff, {"late_day_budget": 1})
    classroom.submit(classroom.ann, private=30, at=offset_from_deadline(classroom, days=1, hours=2))
    stored = get_totals(classroom)
    Job.objects.all().delete()
    with time_machine.travel(offset_from_now(days=20)):
        assert get_totals(classroom) == stored


def test_totals_grade_only_changed_competition_again(classroom, graded_slugs):
    second = add_competition(classroom, "second", days=1)
    classroom.submit(classroom.ann)
    release_results_with_marks(classroom)
    release_grades(classroom.get_viewer())
    get_totals(classroom)
    classroom.submit(classroom.ann)
    set_mark(classroom.get_viewer(), "exam", get_enrolment_id(classroom.ann), Decimal(20))
    get_totals(classroom)
    assert Job.objects.filter(title="Calculating the totals").count() == 1
    set_weights(classroom.staff, {"second": Decimal(3)})
    get_totals(classroom)
    assert graded_slugs == ["pets", "second"]
    set_override(second, get_enrolment_id(classroom.ann), None, "Ill")
    get_totals(classroom)
    assert graded_slugs == ["pets", "second", "second"]


def test_totals_do_not_reuse_grades_of_roster_that_changed_during_calculation(classroom, monkeypatch):
    classroom.submit(classroom.ann, private=30)
    ann_id, read_column_grades = get_enrolment_id(classroom.ann), selectors._read_column_grades

    def drop_student_first(competition, students):
        update_enrolment(classroom.staff, ann_id, dropped=True)
        return read_column_grades(competition, students)

    with monkeypatch.context() as patch:
        patch.setattr(selectors, "_read_column_grades", drop_student_first)
        get_totals(classroom)
    update_enrolment(classroom.staff, ann_id, dropped=False)
    assert get_totals(classroom)[0]["points"] == {"pets": 100}


def test_own_total_needs_no_job_and_shows_no_stored_preview(classroom):
    classroom.submit(classroom.ann, private=30)
    assert get_totals(classroom)[0]["points"] == {"pets": 100}
    Job.objects.update(version="")
    job_count = Job.objects.count()
    (row,) = create_api_client(classroom.ann).get(URL).json()["results"]
    assert (row["points"], row["percent"], Job.objects.count()) == ({"pets": None}, None, job_count)
