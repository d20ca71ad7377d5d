"""The pass mark: how it is determined, where it is shown, and which scores beat it."""

import csv
import io
from decimal import Decimal

import pytest

from competition.analytics.watch_list import list_watched_students
from competition.baselines.selectors import list_baseline_progress
from competition.baselines.services import (
    create_predictions_baseline,
    create_threshold_baseline,
    update_baseline,
)
from competition.leaderboard.ranking import Ranking
from competition.leaderboard.selectors import get_leaderboard
from competition.models import Baseline
from grading.gradebook.overrides import set_override
from grading.gradebook.releases import release_grades
from tests.grading.helpers import (
    EXAM,
    LADDER,
    add_pass_mark,
    get_enrolment_id,
    list_points,
    load_gradebook,
    offset_from_now,
    set_scheme,
)
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    create_api_client,
    create_web_client,
    make_predictions,
)

API_URL = "/api/v1/competitions/pets/"
TARGET = {"kind": "target", "title": "Baselines", "points": 100}


def add_thresholds(classroom, *values):
    return [create_threshold_baseline(classroom.get_viewer(), f"At {value}", value) for value in values]


@pytest.mark.parametrize(
    ("thresholds", "code"), [((), "no_baselines"), ((0.3, 0.6, 0.95), "pass_mark_not_chosen")]
)
def test_uncertain_pass_mark_gives_no_grade_anywhere(classroom, thresholds, code):
    add_thresholds(classroom, *thresholds)
    classroom.submit(student := classroom.add_student(), public=8, private=30)
    classroom.release_results()
    api, web = create_api_client(classroom.instructor), create_web_client(classroom.instructor)

    (row,) = api.get(f"{API_URL}grades/").json()["results"]
    assert (row["points"], row["excused"], row["team"]) == (
        None,
        False,
        classroom.get_viewer(student).team.name,
    )
    (total,) = api.get("/api/v1/courses/ml/grades/").json()["results"]
    assert (total["percent"], total["points"]) == (None, {"pets": None})
    for url in (f"{API_URL}grades/export/", "/api/v1/courses/ml/grades/export/"):
        (exported,) = csv.DictReader(io.StringIO(api.get(f"{url}?lms=csv").getvalue().decode()))
        assert exported["Points"] == ""
        assert "grade" in api.get(f"{url}?lms=csv&dry_run=true").json()["notes"][1]
    assert "No grade" in web.get("/c/pets/manage/gradebook/").text
    assert "There is no grade yet" in web.get(f"/c/pets/manage/gradebook/{get_enrolment_id(student)}/").text
    assert "The pass mark has not been chosen yet." in create_web_client(student).get("/c/pets/grade/").text
    response = api.post(f"{API_URL}grades/release/")
    assert (response.status_code, response.data["code"]) == (409, code)


def test_required_baseline_becomes_pass_mark(classroom):
    _, middle, _ = add_thresholds(classroom, 0.3, 0.6, 0.95)
    classroom.submit(passing := classroom.add_student(), private=30)
    classroom.submit(failing := classroom.add_student(), private=20)
    update_baseline(classroom.get_viewer(), middle.pk, required=True)
    assert list_points(classroom, passing, failing) == [100, 0]
    assert (
        "The pass mark is “At 0.6” (0.60000 on both splits)."
        in create_web_client(failing).get("/c/pets/grade/").text
    )


def test_single_baseline_is_pass_mark_with_private_score_hidden_until_release(classroom):
    classroom.add_baseline("Simple", public=5, private=20)
    classroom.submit(student := classroom.add_student(), public=4, private=21)
    api = create_api_client(student)

    def get_rule():
        return api.get(f"{API_URL}grades/own/").json()["wording"]["rules"][0]["words"]

    assert list_points(classroom, student) == [100]
    assert get_rule().endswith("The pass mark is “Simple” (public score 0.50000).")
    assert api.get(f"{API_URL}baselines/").json()["results"][0]["pass_mark"] is True
    for page in ("leaderboard", "submissions"):
        assert ">pass mark<" in create_web_client(student).get(f"/c/pets/{page}/").text
    assert list_watched_students(classroom.get_viewer())[0].has_concern("below_baseline")
    classroom.release_results()
    assert get_rule().endswith("(public score 0.50000, private score 0.54054).")


def test_scheme_without_target_part_has_no_pass_mark(classroom):
    add_pass_mark(classroom)
    set_scheme(classroom, LADDER)
    assert [baseline.pass_mark for baseline in list_baseline_progress(classroom.get_viewer())] == [False]


@pytest.mark.parametrize(
    ("part", "required", "has_grade"),
    [(TARGET, True, False), (TARGET, False, True), (LADDER, False, False), (EXAM, True, True)],
)
def test_unscored_baseline_withholds_grades_that_depend_on_it(classroom, part, required, has_grade):
    create_threshold_baseline(classroom.get_viewer(), "Scored", 0.1, required=True)
    classroom.submit(student := classroom.add_student())
    create_predictions_baseline(classroom.get_viewer(), "Queued", make_predictions(9, 30), required=required)
    set_scheme(classroom, part)
    assert (list_points(classroom, student) != [None]) == has_grade


@pytest.mark.parametrize("part", [LADDER, {"kind": "distance", "title": "Score", "points": 10}])
def test_scheme_that_does_not_fit_baselines_gives_no_grade(classroom, part):
    set_scheme(classroom, part)
    assert list_points(classroom, classroom.add_student()) == [None]


def test_stored_threshold_outside_bounds_gives_no_grade(classroom):
    add_pass_mark(classroom)
    Baseline.objects.update(thresholds={"accuracy": 75})
    assert list_points(classroom, classroom.add_student()) == [None]
    assert [blocker.code for blocker in load_gradebook(classroom).blockers] == ["bad_threshold"]


def test_released_grades_remain_when_pass_mark_becomes_uncertain(classroom):
    add_pass_mark(classroom)
    classroom.submit(student := classroom.add_student())
    set_override(
        classroom.get_viewer(),
        get_enrolment_id(overridden := classroom.add_student()),
        Decimal(40),
        "Appeal",
    )
    classroom.release_results()
    release_grades(classroom.get_viewer())
    add_thresholds(classroom, 0.99)
    assert (list_points(classroom, student, overridden), load_gradebook(classroom).differences) == (
        [100, 40],
        [],
    )
    assert (
        "none is the pass mark"
        in create_web_client(classroom.instructor).get("/c/pets/manage/gradebook/").text
    )
    assert "not been chosen" not in create_web_client(student).get("/c/pets/grade/").text
    with assert_raises_code("pass_mark_not_chosen"):
        release_grades(classroom.get_viewer())


@pytest.mark.parametrize("kind", ["target", "ladder", "distance"])
@pytest.mark.parametrize(
    ("correct", "ties_count", "is_beaten"),
    [((5, 20), False, False), ((5, 20), True, True), ((10, 37), False, True)],
    ids=["tie", "tie that counts", "perfect tie"],
)
def test_tie_has_same_result_in_grade_leaderboard_and_baseline_progress(
    classroom, kind, correct, ties_count, is_beaten
):
    classroom.add_baseline("Simple", *correct, required=True)
    classroom.submit(student := classroom.add_student(), *correct)
    get_leaderboard(classroom.get_viewer(student)).rows  # noqa: B018 (saving the scheme must invalidate this)
    set_scheme(classroom, {**TARGET, "kind": kind}, ties_count=ties_count)
    first, second = get_leaderboard(classroom.get_viewer(student)).rows
    assert list_points(classroom, student) == [100 * is_beaten]
    assert (second.baseline, first.beaten + second.beaten) == (is_beaten, is_beaten)
    assert list_baseline_progress(classroom.get_viewer(student))[0].beaten == is_beaten
    assert (list_watched_students(classroom.get_viewer()) == []) == is_beaten


@pytest.mark.parametrize("ties_count", [False, True])
@pytest.mark.parametrize(("score", "threshold"), [((0.85 + 0.95) / 2, 0.9), (0.1 + 0.2, 0.3)])
def test_beats_baseline_treats_floating_point_error_as_tie(score, threshold, ties_count):
    assert score != threshold
    assert Ranking(True, 1).beats_baseline(score, threshold, ties_count=ties_count) == ties_count


def test_baseline_progress_counts_late_submission_as_grade_does(classroom):
    classroom.update_competition(late_days=2)
    add_pass_mark(classroom, 0.8)
    classroom.submit(student := classroom.add_student(), public=5, private=5)
    classroom.submit(student, public=9, private=35, at=offset_from_now(days=7, hours=5))
    assert (
        list_baseline_progress(classroom.get_viewer(student))[0].beaten,
        list_points(classroom, student),
    ) == (
        True,
        [90],
    )
