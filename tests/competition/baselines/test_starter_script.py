"""The source text of the starter script. `test_live_training.py` runs the script."""

import ast
import re

import pytest
from django.urls import reverse
from django.utils.html import escape
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from competition.baselines.services import update_baseline
from competition.baselines.starter_script import _format_literal
from competition.baselines.training.services import create_model_baselines
from competition.models.baselines import Training
from heldout import client_wheel
from mlcore.baselines import Recipe, build
from mlcore.baselines.codegen import generate_pipeline_code
from tests.support import training_data
from tests.support.classroom import Classroom, create_api_client, create_web_client
from tests.support.training_data import train_all_in_process

pytestmark = pytest.mark.django_db

URL = "/api/v1/competitions/pets/starter/"


def get_constants(script):
    return {node.value for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Constant)}


@settings(derandomize=True, max_examples=200)
@given(st.text() | st.text("'\"\\\n\r{}%#a"))
def test_format_literal_round_trips_any_text(text):
    assert ast.literal_eval(_format_literal(text)) == text


def test_starter_script_escapes_quotes_and_braces_in_names():
    target, train, name = 'It\'s "it" {{ x }}', "train \"new\" & 'old'.csv", 'A """ B\\'
    classroom = training_data.make_table_dataset(target=target, train=train).create_classroom()
    create_model_baselines(classroom.get_viewer(), ["tree"], name=name, disclosed=True)
    train_all_in_process()

    script = create_api_client(classroom.add_student(), submit_only=True).get(URL).getvalue().decode()

    assert {target, train, f"Starter script: {name}", "http://testserver"} <= get_constants(script)
    assert len(script.splitlines()) < 50


def test_starter_script_contains_only_disclosed_recipes():
    classroom = training_data.make_table_dataset().create_classroom()
    knn, tree = create_model_baselines(classroom.get_viewer(), ["knn", "tree"])
    train_all_in_process()
    update_baseline(classroom.get_viewer(), tree.pk, disclosed=True)

    for user in (classroom.add_student(), classroom.instructor):
        api, web = create_api_client(user), create_web_client(user)
        script = api.get(URL).getvalue()
        assert b"DecisionTreeClassifier(" in script
        assert b"KNN" not in script
        assert web.get(f"/c/pets/starter.py?baseline={tree.pk}").getvalue() == script
        assert api.get(URL, {"baseline": knn.pk}).status_code == 404
        page = web.get("/c/pets/starter/").text
        descriptions = dict(Training.objects.values_list("model", "report__description"))
        assert escape(descriptions["tree"]) in page
        assert escape(descriptions["knn"]) not in page


def test_starter_script_requires_accepted_rules():
    classroom = training_data.make_table_dataset().create_classroom()
    classroom.update_competition(rules="Be fair.")
    assert create_api_client(classroom.add_student()).get(URL).json()["code"] == "rules_not_accepted"


def test_starter_script_is_unavailable_without_data_files():
    classroom = Classroom()
    assert create_api_client(classroom.add_student()).get(URL).json()["code"] == "no_starter"
    assert 'id="starter"' not in create_web_client(classroom.add_student()).get("/c/pets/starter/").text


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe("linear", numeric=True, log_target=True, params={"degree": 2, "alpha": 3.0}),
        Recipe("knn", "image", features="hog", feature_params={"cells": 4}, components=9, discriminants=True),
        Recipe("svm", "signal", features="spectral", adjustment={"temperature": 1.5}, seed=4),
        Recipe("forest", params={"max_features": "sqrt", "max_samples": 20_000}),
        Recipe("majority", numeric=True, params={"strategy": "median"}),
        Recipe("cnn", "image", params={"augment": ["shift", "mirror"]}),
    ],
    ids=lambda recipe: recipe.model,
)
def test_generated_source_rebuilds_same_pipeline(recipe):
    if recipe.model == "cnn":
        pytest.importorskip("torch")
    pipeline, names = build(recipe), {}
    source = generate_pipeline_code(pipeline)
    for module, imported in source["imports"].items():
        assert "._" not in module
        exec(f"from {module} import {', '.join(imported)}", names)

    rebuilt = make_pipeline(*(eval(step, names) for step in source["steps"]))

    def describe_step(step):
        return type(step), {name: repr(value) for name, value in step.get_params().items()}

    assert list(map(describe_step, rebuilt)) == list(map(describe_step, pipeline))


def test_starter_page_names_python_version_that_wheel_requires():
    classroom = training_data.make_table_dataset().create_classroom()
    page = create_web_client(classroom.add_student()).get(reverse("starter", args=["pets"]))
    required = client_wheel.DISTRIBUTION.metadata["Requires-Python"]
    assert ">=" + re.search(r"Python (\S+) or newer", page.text)[1] == required
