"""`heldout score`."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from heldout.cli import main

SOLUTION = "Id,Kind,Usage\n1,ham,Public\n2,spam,Public\n3,ham,Private\n4,spam,Private\n"
SUBMISSION = "id;Prediction\n1;ham\n2;SPAM\n3;spam\n4;spam\n"


@pytest.fixture
def run_score(tmp_path):
    def invoke_command(*options, solution=SOLUTION, submission=SUBMISSION):
        (tmp_path / "solution.csv").write_text(solution)
        (tmp_path / "submission.csv").write_text(submission)
        paths = [str(tmp_path / "solution.csv"), str(tmp_path / "submission.csv")]
        return CliRunner().invoke(main, ["score", *paths, *options])

    return invoke_command


def test_score_prints_json(run_score):
    result = run_score("--metric", "accuracy", "--json")
    notes = ["Read column 'Prediction' as 'Kind'.", "Read labels such as 'SPAM' as 'spam'."]
    assert json.loads(result.output) == {"status": "scored", "public": 1, "private": 0.5, "notes": notes}
    assert result.exit_code == 0


def test_score_prints_text_with_additional_metric(run_score):
    result = run_score("--metric", "accuracy", "--also", "precision", "--positive-class", "ham")
    assert result.output.splitlines()[:2] == [
        "accuracy: public 1.000000, private 0.500000",
        "precision: public 1.000000, private 0.000000",
    ]


def test_score_treats_all_rows_as_public_and_accepts_extra_classes(run_score):
    files = {"solution": "id,y\n1,a\n2,b\n", "submission": "id,y\n1,a\n2,c\n"}
    scored = json.loads(run_score("--metric", "accuracy", "--classes", "c,d", "--json", **files).output)
    assert (scored["public"], scored["private"]) == (0.5, None)
    assert run_score("--metric", "accuracy", **files).exit_code == 1


def test_score_exits_with_1_and_lists_every_problem(run_score):
    result = run_score("--metric", "accuracy", "--json", submission="Id,Kind\n1,egg\n")
    assert [problem["code"] for problem in json.loads(result.output)["problems"]] == [
        "missing_ids",
        "unknown_label",
    ]
    assert result.exit_code == 1


def test_score_check_option_prints_no_score(run_score):
    assert set(json.loads(run_score("--metric", "accuracy", "--check", "--json").output)) == {
        "status",
        "notes",
    }


@pytest.mark.parametrize(
    ("metric", "solution", "expected_message"),
    [
        ("acuracy", SOLUTION, "Did you mean 'accuracy'"),
        ("f1", SOLUTION, "--positive-class"),
        ("mcc", SOLUTION.replace("3,ham", "3,spam"), "undefined on the private rows"),
    ],
)
def test_score_exits_with_2_for_unusable_answer_key_or_metric(run_score, metric, solution, expected_message):
    result = run_score("--metric", metric, solution=solution)
    assert (result.exit_code, expected_message in result.output) == (2, True)


@pytest.mark.parametrize("submission", [SUBMISSION, "\ufeff1.0,egg\n1,\n9,ham,\n"], ids=["valid", "invalid"])
def test_score_imports_no_heavy_library(run_score, tmp_path, submission):
    run_score("--metric", "accuracy", submission=submission)
    command = [sys.executable, "-X", "importtime", "-m", "heldout", "score", "solution.csv", "submission.csv"]
    process = subprocess.run([*command, "--metric=accuracy"], cwd=tmp_path, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()}
    assert "pyarrow" in imported
    assert process.stdout
    assert imported.isdisjoint({"pandas", "sklearn", "scipy", "django", "torch"})


def test_score_keeps_significant_digits_of_small_scores(run_score):
    solution = "id,y,Usage\n1,0.001,Public\n2,0.002,Private\n3,0.003,Public\n4,0.001,Private\n"
    submission = "id,y\n1,0.003\n2,0.002\n3,0.003\n4,0.001\n"
    result = run_score("--metric", "mse", solution=solution, submission=submission)
    assert result.output == "mse: public 2e-06, private 0.000000\n"
