"""The checks that keep hidden labels out of the data files."""

import numpy as np
import pytest
from django.core.files.storage import default_storage

from competition.datafiles.services import add_data_file, delete_data_file
from competition.lifecycle.services import publish_competition
from competition.models import Competition
from competition.scoring.data_checks import get_data_file_paths, lock_after_check
from tests.competition.lifecycle.helpers import (
    DRAFT_API_URL,
    DRAFT_MANAGE_URL,
    PASSENGERS_CSV,
    add_file,
    create_draft,
    create_houses_with_derived_columns,
    download_file,
    list_errors,
)
from tests.support.assertions import assert_raises_code
from tests.support.classroom import ANSWER_KEY_CSV, Classroom, create_web_client, make_file
from tests.support.tables import read_csv, to_csv, to_zip

pytestmark = pytest.mark.django_db


def test_answer_key_among_data_files_blocks_publishing_and_adding():
    classroom = Classroom(publish=False)
    add_data_file(classroom.get_viewer(), make_file(ANSWER_KEY_CSV, "extra.csv"))
    with assert_raises_code("not_ready"):
        publish_competition(classroom.get_viewer())
    delete_data_file(classroom.get_viewer(), "extra.csv")
    publish_competition(classroom.get_viewer())
    with assert_raises_code("leaks_labels"):
        add_data_file(classroom.get_viewer(), make_file(ANSWER_KEY_CSV, "extra.csv"))


def test_publish_rejects_labelled_table_among_data_files(draft_api):
    create_draft(draft_api)
    add_file(draft_api, PASSENGERS_CSV, "extra.dat")
    assert draft_api.post(f"{DRAFT_API_URL}publish/").json()["code"] == "not_ready"
    draft_api.post(f"{DRAFT_API_URL}findings/accept/", {"code": "duplicate_rows", "subject": "extra.dat"})
    assert list_errors(draft_api) == [("solution_in_downloads", "extra.dat")]


@pytest.mark.parametrize("name", ["train.csv", "test.csv", "more.zip"])
def test_add_file_rejects_labelled_table_in_published_competition(draft_api, name):
    create_draft(draft_api)
    draft_api.post(f"{DRAFT_API_URL}publish/")
    draft_api.delete(f"{DRAFT_API_URL}files/test.csv")
    content = to_zip({"a.csv": PASSENGERS_CSV}) if name.endswith("zip") else PASSENGERS_CSV
    response = add_file(draft_api, content, name, replace=True, accept_findings=True)
    assert (response.status_code, response.json()["code"]) == (409, "leaks_labels")


def test_add_file_rejects_mismatched_test_data_until_finding_is_accepted(draft_api):
    create_draft(draft_api)
    draft_api.post(f"{DRAFT_API_URL}publish/")
    shortened = to_csv(read_csv(download_file(draft_api, "test.csv"))[:50])
    assert add_file(draft_api, shortened, "test.csv", replace=True).json()["code"] == "data_mismatch"
    assert add_file(draft_api, shortened, "test.csv", replace=True, accept_findings=True).status_code == 201
    assert list_errors(draft_api) == []
    assert add_file(draft_api, shortened[:-60], "test.csv", replace=True).json()["code"] == "data_mismatch"


def test_answer_key_correction_is_rejected_if_data_file_has_new_labels(draft_api):
    create_draft(draft_api)
    solution = read_csv(
        default_storage.open(Competition.objects.get(slug="draft").active_solution.file.name).read()
    )
    corrected = solution.assign(Survived=np.random.default_rng(1).permutation(solution.Survived))
    add_file(draft_api, to_csv(corrected[["PassengerId", "Survived"]]), "guesses.csv")
    assert draft_api.post(f"{DRAFT_API_URL}publish/").status_code == 200
    response = draft_api.put(
        f"{DRAFT_API_URL}solution/", {"solution": make_file(to_csv(corrected)), "reason": "Relabelled"}
    )
    assert (response.status_code, response.json()["code"]) == (409, "leaks_labels")


def test_lock_after_check_repeats_check_after_concurrent_file_change(classroom):
    seen_names = []

    def check_data():
        seen_names.append(list(get_data_file_paths(classroom.competition)))
        if len(seen_names) == 1:
            add_data_file(classroom.get_viewer(), make_file("text", "late.txt"))

    with lock_after_check(classroom.competition, check_data):
        assert seen_names == [[], ["late.txt"]]


def test_accept_finding_clears_only_that_error(classroom, draft_api):
    create_houses_with_derived_columns(draft_api)
    create_web_client(classroom.instructor).post(
        f"{DRAFT_MANAGE_URL}findings/accept/", {"code": "telling_column", "subject": "Log"}
    )
    assert list_errors(draft_api) == [("telling_column", "Thousands")]
