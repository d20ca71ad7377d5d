"""Late versions of a report, and what pages show about late submissions."""

import re
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from competition.courses.services import update_course
from competition.leaderboard.ranking import Ranking
from competition.lifecycle.services import release_results
from competition.submissions.final_selection import set_final_selection
from competition.teams.extensions import grant_extension
from grading.deadlines.late_days import get_own_remaining_late_days
from grading.gradebook.releases import release_grades
from grading.marking.reports import submit_report
from grading.marking.services import set_mark
from grading.saved_schemes.serialization import parse_scheme
from grading.schemes.calculation import calculate_grade, select_best_version
from grading.schemes.inputs import CompetitionResults, Mark, MarkedVersion, StudentResults
from tests.grading.helpers import (
    LADDER,
    REPORT,
    list_points,
    load_gradebook,
    offset_from_deadline,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import (
    Classroom,
    create_api_client,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)
from tests.support.html import get_page_text


@pytest.fixture
def classroom(db):
    classroom = Classroom(late_days=3)
    set_two_baseline_ladder(classroom)
    return classroom


def get_badges(user):
    """Return the badge in the last column of each row of the history, by submission id."""
    page = create_web_client(user).get("/c/pets/submissions/").text
    rows = re.findall(r'<tr id="submission-(\d+)"(.*?)</tr>', page, re.DOTALL)
    last_cells = {int(pk): row.rpartition("<td")[2] for pk, row in rows}
    return {pk: "".join(re.findall(r'class="badge[^>]*>([^<]*)', cell)) for pk, cell in last_cells.items()}


@pytest.mark.parametrize(
    ("late_mark", "expected", "expected_with_extension"), [(16, 16, 16), (5, 16, 16), (20, 18, 20)]
)
def test_late_report_version_counts_only_if_it_earns_more(
    classroom, late_mark, expected, expected_with_extension
):
    set_scheme(classroom, REPORT)
    team, (student,) = classroom.add_team("Ours", size=1)
    for hours, mark in ((-2, 19), (-1, 16), (1, late_mark)):
        received_at = offset_from_deadline(classroom, hours=hours)
        submit_report(classroom.get_viewer(student), "report", make_file("Report"), received_at=received_at)
        set_mark(classroom.get_viewer(), "report", team.pk, Decimal(mark))
    assert list_points(classroom, student) == [expected]
    grant_extension(classroom.get_viewer(), offset_from_deadline(classroom, days=1), "Ill", team_id=team.pk)
    assert list_points(classroom, student) == [expected_with_extension]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    versions=st.lists(st.tuples(st.integers(0, 20), st.integers(0, 4)), min_size=1, max_size=4),
    free_days=st.integers(0, 3),
    minimum=st.sampled_from([None, 10, 15]),
)
def test_select_best_version_gives_highest_grade(versions, free_days, minimum):
    scheme = parse_scheme({"parts": [{**REPORT, "minimum": minimum}], "late_penalty": 20})
    marked_versions = [MarkedVersion(Mark(Decimal(mark)), days_late) for mark, days_late in versions]

    def compute_points(version):
        student_results = StudentResults(
            marks={"report": version.mark},
            report_days_late={"report": version.days_late},
            free_late_days=free_days,
        )
        return calculate_grade(scheme, student_results, CompetitionResults(Ranking(True, 1), [])).points

    best = select_best_version(scheme, scheme.items[0], marked_versions, free_days)
    assert compute_points(best) == max(map(compute_points, marked_versions))


@pytest.mark.parametrize("late_private", [32, 2])
def test_history_agrees_with_grade_and_hides_private_order_until_release(classroom, late_private):
    student = classroom.add_student()
    classroom.update_competition(deadline=offset_from_now(days=-4))
    on_time = classroom.submit(student, 6, 15, at=offset_from_deadline(classroom, hours=-1))
    assert get_badges(student) == {on_time.pk: "counts"}
    late = classroom.submit(student, 9, late_private, at=offset_from_deadline(classroom, hours=1))
    assert get_badges(student) == {on_time.pk: "may count", late.pk: "may count"}
    release_results(classroom.get_viewer())
    release_grades(classroom.get_viewer())
    graded_id = load_gradebook(classroom).rows[0].grade.entry_id
    assert graded_id == (late if late_private == 32 else on_time).pk
    assert [pk for pk, badge in get_badges(student).items() if badge == "counts"] == [graded_id]
    lateness = create_api_client(student).get("/api/v1/competitions/pets/lateness/").json()
    assert (lateness["counting_ids"], lateness["final_entry_ids"]) == ([graded_id], [on_time.pk])


def test_history_flags_selection_beyond_lowered_limit(classroom):
    student = classroom.add_student()
    better, worse = classroom.submit(student, public=9), classroom.submit(student, public=3)
    for submission in (better, worse):
        set_final_selection(classroom.get_viewer(student), submission.pk, True)
    classroom.update_competition(final_picks=1)
    assert get_badges(student) == {better.pk: "counts", worse.pk: "over the limit, does not count"}


def test_pages_name_penalty_and_free_days_before_late_file(classroom):
    set_scheme(classroom, LADDER, REPORT)
    update_course(classroom.staff, {"late_day_budget": 1})
    _, (student, _) = classroom.add_team("Ours")
    classroom.update_competition(deadline=offset_from_now(days=-1, hours=-1))
    client = create_web_client(student)
    for path, base in (("submissions", "its leaderboard points"), ("grade", "its mark")):
        text = get_page_text(client.get(f"/c/pets/{path}/"))
        assert "is 2 days late" in text
        for number in (1, 2):
            assert f"Student {number}: 10% off {base}, and it uses 1 of their free late days." in text
    classroom.submit(student, private=30)
    assert list_points(classroom, student) == [90]
    cost = create_api_client(student).get("/api/v1/competitions/pets/lateness/").json()["submission_cost"]
    assert cost["members"][0] == {"name": "Student 1", "percent": 10, "free_days_spent": 0}


@pytest.mark.parametrize("path", ["submissions/new", "grade/hand-in/report"])
def test_stale_page_cannot_use_free_late_days_without_warning(classroom, path):
    set_scheme(classroom, LADDER, REPORT)
    update_course(classroom.staff, {"late_day_budget": 2})
    student = classroom.add_student()
    classroom.update_competition(deadline=offset_from_now(hours=-1))
    client = create_web_client(student)
    page = client.get(f"/c/pets/{path.partition('/')[0]}/")
    assert 'name="shown_days_late" value="1"' in page.text
    for shown_days_late, status_code, days_left in ((0, 409, 2), (1, 302, 1)):
        fields = {"file": make_predictions(), "shown_days_late": shown_days_late}
        assert client.post(f"/c/pets/{path}/", fields).status_code == status_code
        run_workers()
        assert get_own_remaining_late_days(classroom.get_viewer(student)) == days_left
