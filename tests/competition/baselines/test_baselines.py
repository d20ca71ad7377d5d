"""Baselines from a predictions file or a threshold, through the API and the page."""

import pytest
from django.core.files.storage import default_storage

from competition.baselines.selectors import list_baseline_progress
from competition.baselines.services import create_threshold_baseline, delete_baseline
from competition.corrections.services import correct_answer_key
from competition.lifecycle.services import release_results
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.selectors import list_own_submissions
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    create_api_client,
    create_web_client,
    make_file,
    make_predictions,
    run_workers,
)

URL, PAGE = "/api/v1/competitions/pets/baselines/", "/c/pets/manage/baselines/"


@pytest.fixture
def api(classroom):
    return create_api_client(classroom.instructor)


def test_baseline_list_is_ordered_by_score_and_gives_distance_to_beat(classroom, api):
    assert api.post(URL, {"name": "Easy", "file": make_predictions(9, 30)}).json()["status"] == "queued"
    api.post(URL, {"name": "Hard", "file": make_predictions(4, 10), "required": True})
    assert api.post(URL, {"name": "Bar", "threshold": 0.6}, format="json").status_code == 201
    classroom.submit(student := classroom.add_student(), public=6)

    rows = create_api_client(student).get(URL).json()["results"]

    assert [(row["name"], row["public_score"], row["beaten"], row["distance"]) for row in rows] == [
        ("Hard", 0.4, True, None),
        ("Bar", 0.6, False, 0),
        ("Easy", 0.9, False, 0.3),
    ]
    assert [row["required"] for row in rows] == [True, False, False]
    assert {row["private_score"] for row in rows} == {None}
    assert api.get(URL).json()["results"][0]["private_score"] == 10 / 37


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"name": "A"}, "invalid_request"),
        ({"threshold": 1}, "invalid_request"),
        ({"name": "A", "threshold": 1, "model": "lda"}, "invalid_request"),
        ({"name": "A", "threshold": 1, "features": "raw"}, "invalid_request"),
        ({"name": "A", "threshold": "nan"}, "invalid_request"),
        ({"name": "A", "file": make_file("Id,Label\n0,cat\n")}, "invalid_predictions"),
        ({"name": "Taken", "threshold": 1}, "name_taken"),
        ({"model": "lda"}, "no_data"),
    ],
)
def test_create_baseline_rejects_invalid_request(classroom, api, body, code):
    create_threshold_baseline(classroom.get_viewer(), "Taken", 0.5)
    assert api.post(URL, body).json()["code"] == code
    assert classroom.competition.baselines.count() == 1
    assert not classroom.competition.submissions.exists()


def test_update_baseline_changes_only_given_fields_and_never_measured_score(classroom, api):
    measured = classroom.add_baseline("Simple", 6, 20, required=True)
    threshold_baseline = create_threshold_baseline(classroom.get_viewer(), "Bar", 0.5)

    assert api.patch(f"{URL}{measured.pk}/", {"name": "Bronze"}).json()["required"] is True
    assert api.patch(f"{URL}{threshold_baseline.pk}/", {"threshold": 0.7}).json()["public_score"] == 0.7
    for change, code in [
        ({"threshold": 0.1}, "not_a_threshold"),
        ({"name": "Bar"}, "name_taken"),
        ({"disclosed": True}, "no_recipe"),
    ]:
        assert api.patch(f"{URL}{measured.pk}/", change).json()["code"] == code
    assert [
        (progress.name, progress.public_score) for progress in list_baseline_progress(classroom.get_viewer())
    ] == [
        ("Bronze", 0.6),
        ("Bar", 0.7),
    ]


def test_delete_baseline_deletes_its_submission_and_file(classroom, api, django_capture_on_commit_callbacks):
    baseline = classroom.add_baseline("Simple", 6, 20)
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(f"{URL}{baseline.pk}/").status_code == 204
    assert list_baseline_progress(classroom.get_viewer()) == []
    assert not list_own_submissions(classroom.get_viewer()).exists()
    assert not default_storage.exists(baseline.submission.file.name)


def test_baselines_page_adds_renames_and_keeps_input_after_error(classroom):
    web = create_web_client(classroom.instructor)
    rejected = web.post(PAGE, {"name": "<b>Mine</b>", "file": make_file("Id,Label\n0,cat\n")})
    assert "46 of 47 ids are missing" in rejected.text
    assert 'value="&lt;b&gt;Mine&lt;/b&gt;"' in rejected.text

    web.post(PAGE, {"name": "Zero", "threshold": "0"})
    threshold_baseline = classroom.competition.baselines.get()
    web.post(f"{PAGE}{threshold_baseline.pk}/", {"name": "Floor", "threshold": "0.25", "required": "on"})
    (progress,) = list_baseline_progress(classroom.get_viewer())
    assert (progress.name, progress.public_score, progress.required) == ("Floor", 0.25, True)


def test_release_is_blocked_by_required_baseline_without_score(classroom, api):
    baseline = classroom.add_baseline("Simple", 6, 20, required=True)
    correct_answer_key(
        classroom.get_viewer(),
        make_file(ANSWER_KEY_CSV + "47,cat,Private\n"),
        ScoringOptions("accuracy"),
        "One more row",
    )
    run_workers()
    classroom.close_competition()

    (row,) = api.get(URL).json()["results"]
    assert row["status"] == "invalid"
    assert "missing" in row["message"]
    assert create_api_client(classroom.add_student()).get(URL).json()["results"] == []
    with assert_raises_code("baseline_unscored"):
        release_results(classroom.get_viewer())
    delete_baseline(classroom.get_viewer(), baseline.pk)
    assert release_results(classroom.get_viewer()).released_at


def test_baselines_page_query_count_is_independent_of_baseline_count(
    classroom, django_assert_num_queries, django_assert_max_num_queries
):
    web = create_web_client(classroom.instructor)
    classroom.add_baseline("First", 1, 1)
    with django_assert_max_num_queries(30) as queries:
        web.get(PAGE)
    query_count = len(queries)
    for number in range(2, 6):
        classroom.add_baseline(f"Number {number}", number, number)
    with django_assert_num_queries(query_count):
        web.get(PAGE)
