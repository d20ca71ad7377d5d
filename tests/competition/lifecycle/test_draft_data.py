"""Dropping a column from a draft and splitting its table again, through the pages and the API."""

import pytest
from django.core.files.storage import default_storage

from competition.baselines.services import create_predictions_baseline, create_threshold_baseline
from competition.baselines.training.services import create_model_baselines
from competition.common.answer_key_cache import get_answer_key
from competition.datafiles.selectors import get_table_split_paths
from competition.models.baselines import Training
from tests.competition.lifecycle.helpers import (
    DRAFT_API_URL,
    DRAFT_MANAGE_URL,
    create_draft,
    create_houses_with_derived_columns,
    download_file,
    list_errors,
)
from tests.support.classroom import (
    create_web_client,
    make_file,
)
from tests.support.tables import make_daily_sales, make_passengers, read_csv, to_csv

pytestmark = pytest.mark.django_db


def test_drop_column_keeps_rows_and_unblocks_publishing(classroom, draft_api):
    create_houses_with_derived_columns(draft_api)
    test = read_csv(download_file(draft_api, "test.csv"))
    assert list_errors(draft_api) == [("telling_column", "Thousands"), ("telling_column", "Log")]
    assert draft_api.post(f"{DRAFT_API_URL}publish/").status_code == 409
    assert draft_api.post(f"{DRAFT_API_URL}columns/drop/", {"name": "Log"}).json() == {
        "files": ["test.csv", "train.csv"]
    }
    create_web_client(classroom.instructor).post(f"{DRAFT_MANAGE_URL}columns/drop/", {"name": "Thousands"})
    assert read_csv(download_file(draft_api, "test.csv")).equals(test[["Id", "Area", "Rooms"]])
    assert draft_api.post(f"{DRAFT_API_URL}split/").json()["options"]["drop_columns"] == ["Log", "Thousands"]
    assert draft_api.post(f"{DRAFT_API_URL}publish/").status_code == 200
    assert draft_api.post(f"{DRAFT_API_URL}columns/drop/", {"name": "Area"}).json()["code"] == "published"
    assert draft_api.post(f"{DRAFT_API_URL}split/").json()["code"] == "published"


@pytest.mark.parametrize(("name", "code"), [("Survived", "column_needed"), ("Cabin", "unknown_column")])
def test_drop_column_rejects_target_and_unknown_name(draft_api, name, code):
    create_draft(draft_api)
    assert draft_api.post(f"{DRAFT_API_URL}columns/drop/", {"name": name}).json()["code"] == code


def test_redo_split_replaces_answer_key_files_and_baseline_scores(
    classroom, draft_api, django_capture_on_commit_callbacks
):
    create_draft(draft_api)
    old_solution, sample = (
        classroom.competition.active_solution,
        download_file(draft_api, "sample_submission.csv"),
    )
    create_predictions_baseline(classroom.get_viewer(), "Uploaded", make_file(sample))
    create_threshold_baseline(classroom.get_viewer(), "Pass mark", 0.6)
    create_model_baselines(classroom.get_viewer(), ["majority"])
    Training.objects.update(status="trained")

    assert draft_api.post(f"{DRAFT_API_URL}split/", {"test_share": 0.5}).json()["code"] == "removes_baselines"
    with django_capture_on_commit_callbacks(execute=True):
        assert (
            draft_api.post(f"{DRAFT_API_URL}split/", {"test_share": 0.5, "confirm": True}).status_code == 200
        )

    competition = classroom.competition
    assert competition.baselines.first().name == "Pass mark"
    assert (competition.baselines.count(), Training.objects.get().status) == (2, "queued")
    assert list(competition.solutions.all()) == [competition.active_solution]
    assert not default_storage.exists(old_solution.file.name)
    answers = read_csv(download_file(draft_api, "test.csv")).merge(
        make_passengers(), on="Name", suffixes=("", "_source")
    )
    score = get_answer_key(competition.active_solution).score(to_csv(answers[["PassengerId", "Survived"]]))
    assert (len(answers), score.public, score.private) == (100, 1, 1)


def test_redo_split_of_withdrawn_competition_requires_confirmation(draft_api):
    create_draft(draft_api)
    draft_api.post(f"{DRAFT_API_URL}publish/")
    draft_api.post(f"{DRAFT_API_URL}withdraw/")
    assert draft_api.post(f"{DRAFT_API_URL}split/").json()["code"] == "was_published"


def test_delete_draft_removes_the_labelled_table(classroom, draft_api, django_capture_on_commit_callbacks):
    create_draft(draft_api)
    paths = get_table_split_paths(classroom.competition)
    with django_capture_on_commit_callbacks(execute=True):
        draft_api.delete(DRAFT_API_URL)
    assert [default_storage.exists(path) for path in paths] == [False, False]


def test_split_page_changes_a_split_by_time_to_a_random_one(classroom, draft_api):
    assert "Split by time" in create_draft(draft_api, to_csv(make_daily_sales()), "sales", "mae")["notes"][1]
    fields = {"time_column": "", "test_percent": 40, "public_percent": 30}
    response = create_web_client(classroom.instructor).post(f"{DRAFT_MANAGE_URL}split/", fields, follow=True)
    assert "were shuffled" in response.text
    assert not read_csv(download_file(draft_api, "test.csv")).day.is_monotonic_increasing
