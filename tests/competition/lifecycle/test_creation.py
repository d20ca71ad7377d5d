"""Creating a competition from a solution file or from a labelled table."""

import io
from importlib import import_module
from types import SimpleNamespace

import pandas as pd
import pytest
from django.apps import apps
from django.db import connection

from competition.common.answer_key_cache import get_answer_key
from competition.datafiles.selectors import get_data_file
from competition.lifecycle.labelled_tables import (
    SplitOptions,
    create_competition_from_table,
    suggest_column_roles,
)
from competition.lifecycle.services import publish_competition
from competition.models import Competition, Solution
from competition.scoring.answer_keys import ScoringOptions
from competition.submissions.selectors import get_submission_result
from tests.competition.lifecycle.helpers import DRAFT_FIELDS, create_draft, download_file
from tests.support.assertions import assert_raises_code
from tests.support.classroom import (
    ANSWER_KEY_CSV,
    LABELS,
    Classroom,
    create_api_client,
    create_web_client,
    make_file,
    run_workers,
)
from tests.support.tables import make_daily_sales, read_csv, to_csv

pytestmark = pytest.mark.django_db


def test_create_competition_splits_solution_without_usage_and_generates_valid_sample():
    classroom = Classroom(
        solution="Id,Label\n" + "".join(f"{row},{label}\n" for row, label in enumerate(LABELS))
    )
    solution = classroom.competition.active_solution
    assert (solution.public_rows, solution.private_rows) == (14, 33)
    student = classroom.add_student()
    sample = create_web_client(student).get("/c/pets/data/sample_submission.csv").getvalue()
    assert pd.read_csv(io.BytesIO(sample))["Label"].nunique() == 1
    submission = classroom.submit(student, content=make_file(sample))
    assert get_submission_result(classroom.get_viewer(student), submission).status == "scored"


@pytest.mark.parametrize(
    "solution", ["Id,Label\n1,cat\n1,dog\n", ANSWER_KEY_CSV.replace("Private", "Public"), ""]
)
def test_create_competition_rejects_invalid_solution(solution):
    with assert_raises_code("invalid_solution"):
        Classroom(solution=solution)
    assert not Competition.objects.exists()


def test_create_competition_from_table_omits_target_and_group_from_test_file(classroom, real_data):
    table = make_file((real_data / "robot-surface-2019" / "labelled.csv").read_bytes())
    suggestions = suggest_column_roles(classroom.staff, table)
    split_options = SplitOptions(suggestions.target, suggestions.id_column, suggestions.group_column)
    settings = {"title": "Surfaces", "deadline": classroom.competition.deadline}
    creator, _ = create_competition_from_table(
        classroom.staff, "surfaces", settings, table, split_options, ScoringOptions("accuracy")
    )
    publish_competition(creator)
    train, test = (pd.read_csv(get_data_file(creator, name).file) for name in ("train.csv", "test.csv"))
    assert len(train) + len(test) == 1703
    assert set(train.columns) - set(test.columns) == {"Surface", "Group Id"}
    assert len(get_answer_key(creator.competition.active_solution).classes) == 9


def test_new_competition_page_preselects_the_time_column(classroom):
    upload = {"file": make_file(to_csv(make_daily_sales()))}
    page = create_web_client(classroom.instructor).post("/courses/ml/competitions/new/columns/", upload)
    assert page.context["form"]["time_column"].value() == "day"


def test_create_competition_reads_headerless_table_in_chosen_encoding(draft_api):
    table = "".join(f"{row * 7 % 31},{'дуб' if row % 2 else 'вяз'}\n" for row in range(30)).encode("koi8-r")
    created = create_draft(draft_api, table, "column_2", encoding="koi8-r", has_header=False)
    assert "'вяз' and 'дуб'" in created["format_help"]
    assert sum(len(read_csv(download_file(draft_api, name))) for name in ("train.csv", "test.csv")) == 30


def test_create_competition_reads_solution_in_chosen_encoding(draft_api):
    solution = make_file(ANSWER_KEY_CSV.replace("cat", "кот").encode("koi8-r"))
    body = {**DRAFT_FIELDS, "metric": "accuracy", "solution": solution, "encoding": "koi8-r"}
    created = draft_api.post("/api/v1/competitions/", body).json()
    assert "кот" in created["format_help"]
    assert "KOI8" in created["notes"][0].upper()


@pytest.mark.parametrize(
    ("content", "code"),
    [("Id,y,Weight\n1,2,3\n2,3,1\n3,1,1\n", "weight_column"), ("Id,y\n1,a\n2,b\n3,a b\n", "several_labels")],
)
def test_create_competition_rejects_weight_column_and_label_lists(draft_api, content, code):
    metric = "rmse" if code == "weight_column" else "accuracy"
    error = draft_api.post(
        "/api/v1/competitions/", {**DRAFT_FIELDS, "metric": metric, "solution": make_file(content)}
    ).json()
    assert [problem["code"] for problem in error["problems"]] == [code]


def test_free_text_answers_stay_hidden_after_upgrade():
    answers = pd.DataFrame({"Id": range(26), "Answer": [f"the secret {chr(97 + row)}" for row in range(26)]})
    classroom = Classroom(solution=to_csv(answers))
    Solution.objects.update(format_help="'Answer' holds one of the classes 'the secret a' and 25 more.")
    migration = import_module("competition.migrations.0011_hide_free_text_answers")
    migration.hide_free_text_answers(apps, SimpleNamespace(connection=connection))

    student = classroom.add_student()
    guesses = to_csv(answers.assign(Answer="the secre"))
    classroom.submit(student, content=make_file(guesses))
    run_workers()
    check = create_api_client(student).post("/api/v1/competitions/pets/check/", {"file": make_file(guesses)})
    client = create_web_client(student)
    pages = [
        client.get(f"/c/pets/{path}")
        for path in ("submissions/", "data/", "data/sample_submission.csv", "data.zip")
    ]
    for response in (check, *pages):
        assert response.status_code == 200
        assert b"the secret" not in response.getvalue()
