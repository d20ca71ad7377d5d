"""Threshold baselines: their bounds, and their values across a change of metric."""

import pytest

from competition.baselines.selectors import list_baseline_progress
from competition.baselines.services import create_threshold_baseline
from tests.grading.helpers import list_points
from tests.support.classroom import Classroom, create_api_client, create_web_client, make_file, run_workers

API_URL = "/api/v1/competitions/pets/"
REGRESSION_ANSWER_KEY_CSV = "Id,y,Usage\n" + "".join(
    f"{row},{10 * row},{'Private' if row % 2 else 'Public'}\n" for row in range(20)
)


@pytest.fixture
def regression(db):
    """An RMSE competition whose one student beats the threshold of 20, with an R² of 0.97."""
    classroom = Classroom(solution=REGRESSION_ANSWER_KEY_CSV, metric="rmse")
    classroom.threshold = create_threshold_baseline(classroom.get_viewer(), "Pass", 20)
    classroom.api, classroom.member = create_api_client(classroom.instructor), classroom.add_student()
    classroom.submit(
        classroom.member,
        content=make_file("Id,y\n" + "".join(f"{row},{10 * row + 10}\n" for row in range(20))),
    )
    return classroom


def get_threshold(classroom):
    return list_baseline_progress(classroom.get_viewer())[0].public_score


def change_metric(classroom, **fields):
    return classroom.api.put(
        f"{API_URL}solution/", {"metric": "r2", "reason": "Scale-free", **fields}, format="json"
    )


@pytest.mark.parametrize("threshold", [75, -0.1])
def test_threshold_outside_metric_bounds_is_rejected(classroom, threshold):
    api, existing = (
        create_api_client(classroom.instructor),
        create_threshold_baseline(classroom.get_viewer(), "Valid", 1),
    )
    for response in (
        api.post(f"{API_URL}baselines/", {"name": "Invalid", "threshold": threshold}),
        api.patch(f"{API_URL}baselines/{existing.pk}/", {"threshold": threshold}),
    ):
        assert (response.status_code, response.data["code"]) == (400, "bad_threshold")
        assert "Accuracy is from 0 to 1" in response.data["detail"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({}, "thresholds_required"),
        ({"thresholds": {"Pass": 20}}, "bad_threshold"),
        ({"thresholds": {"Other": 0.5}}, "not_a_threshold"),
        ({"thresholds": {"Pass": 5}, "metric": "rmse"}, "metric_unchanged"),
    ],
)
def test_metric_change_without_valid_thresholds_is_rejected(regression, fields, code):
    assert change_metric(regression, **fields).data["code"] == code
    assert (regression.competition.solutions.count(), list_points(regression, regression.member)) == (
        1,
        [100],
    )


def test_thresholds_switch_with_metric_and_back(regression):
    original = regression.competition.active_solution
    body = {"metric": "r2", "reason": "Scale-free", "thresholds.Pass": 0.9}
    assert regression.api.put(f"{API_URL}solution/", body, format="multipart").status_code == 202
    assert get_threshold(regression) == 20
    ambiguous = regression.api.patch(f"{API_URL}baselines/{regression.threshold.pk}/", {"threshold": 0.5})
    assert ambiguous.data["code"] == "still_scoring"
    run_workers()
    assert (get_threshold(regression), list_points(regression, regression.member)) == (0.9, [100])
    regression.api.post(f"{API_URL}solution/versions/{original.pk}/switch/", {"reason": "Undo"})
    assert (get_threshold(regression), list_points(regression, regression.member)) == (20, [100])


def test_version_page_requires_thresholds_before_applying(regression):
    preview = change_metric(regression, dry_run=True).data
    assert [(row["before"], row["after"]) for row in preview["thresholds"]] == [(20, None)]
    web, page = (
        create_web_client(regression.instructor),
        f"/c/pets/manage/solution/{preview['version']['id']}/",
    )
    assert "Apply" not in web.get(page).text
    assert "Give new thresholds for “Pass”" in web.post(page, {"reason": "Scale-free"}).text
    response = web.post(f"{page}thresholds/", {f"threshold_{regression.threshold.pk}": 0.99}, follow=True)
    assert [(change.before, change.after) for change in response.context["preview"].grades] == [(100, 0)]
    assert get_threshold(regression) == 20
    web.post(page, {"reason": "Scale-free", "base_version": 1})
    assert get_threshold(regression) == 0.99


def test_discarded_preview_leaves_no_thresholds(regression):
    proposed = change_metric(regression, dry_run=True, thresholds={"Pass": 0.9}).data["version"]["id"]
    regression.api.delete(f"{API_URL}solution/versions/{proposed}/")
    assert change_metric(regression).data["code"] == "thresholds_required"
