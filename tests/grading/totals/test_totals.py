"""Course totals."""

from decimal import Decimal

from competition.lifecycle.services import create_competition, publish_competition
from competition.scoring.answer_keys import ScoringOptions
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from grading.marking.services import set_mark
from tests.grading.helpers import (
    EXAM,
    add_pass_mark,
    get_enrolment_id,
    offset_from_now,
    set_scheme,
    set_two_baseline_ladder,
)
from tests.support.classroom import ANSWER_KEY_CSV, create_api_client, create_web_client, make_file


def test_course_totals_are_weighted_and_exclude_excusals(classroom):
    set_two_baseline_ladder(classroom)
    regular, excused = classroom.add_student(), classroom.add_student()
    classroom.submit(regular, private=15)
    set_override(classroom.get_viewer(), get_enrolment_id(excused), None, "Ill")
    classroom.release_results()
    release_grades(classroom.get_viewer())
    settings = {"title": "Second", "deadline": offset_from_now(days=9)}
    second = create_competition(
        classroom.staff, "second", settings, make_file(ANSWER_KEY_CSV), ScoringOptions("accuracy")
    )
    publish_competition(second)
    classroom.slug = "second"
    set_scheme(classroom, EXAM)
    for student in (regular, excused):
        set_mark(classroom.get_viewer(), "exam", get_enrolment_id(student), Decimal(20))
    create_web_client(classroom.instructor).post("/courses/ml/grades/", {"pets": "1", "second": "3"})

    def list_percents(user):
        return [
            row["percent"]
            for row in create_api_client(user).get("/api/v1/courses/ml/grades/").json()["results"]
        ]

    assert list_percents(classroom.instructor) == [62.5, 66.67]
    assert (list_percents(regular), list_percents(excused)) == ([50], [None])
    exported = (
        create_api_client(classroom.instructor).get("/api/v1/courses/ml/grades/export/?lms=moodle").getvalue()
    )
    assert f"{regular.email},62.5".encode() in exported


def test_course_total_is_withheld_while_weighted_competition_has_no_grade(classroom):
    add_pass_mark(classroom)
    classroom.submit(classroom.add_student())
    settings = {"title": "Next", "deadline": offset_from_now(days=30)}
    scoring = ScoringOptions("accuracy")
    publish_competition(
        create_competition(classroom.staff, "next", settings, make_file(ANSWER_KEY_CSV), scoring)
    )
    api, url = create_api_client(classroom.instructor), "/api/v1/courses/ml/grades/"
    assert api.get(url).json()["results"][0]["percent"] is None
    api.put(f"{url}weights/", {"weights": {"next": 0}}, format="json")
    assert api.get(url).json()["results"][0]["percent"] == 100
