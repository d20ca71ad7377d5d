"""`heldout baseline`."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine

from heldout.cli import main
from mlcore import AnswerKey


@pytest.fixture
def run_baseline(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wine = load_wine(as_frame=True).frame.sample(frac=1, random_state=0).rename_axis("WineId")
    wine[:120].to_csv("train.csv")
    wine[120:].drop(columns="target").to_csv("test.csv")
    wine[120:]["target"].to_csv("solution.csv")

    def invoke_command(arguments):
        common_arguments = "baseline --train train.csv --test test.csv --output out.csv"
        return CliRunner().invoke(main, f"{common_arguments} {arguments}", catch_exceptions=False)

    return invoke_command


def test_baseline_writes_valid_submission_and_lists_candidates(run_baseline, tmp_path):
    result = run_baseline("lda --target target --report report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    score = AnswerKey.from_file("out.csv", metric="accuracy").score("solution.csv")
    assert (score.public > 0.9, score.notes) == (True, [])
    assert all(candidate["description"] in result.stdout for candidate in report["candidates"])
    assert "lda 100%" in result.stderr


def test_baseline_writes_best_model_when_lower_is_better(run_baseline):
    result = run_baseline("majority lda --target target --metric log_loss")
    assert result.stdout.index("\nlda ") < result.stdout.index("\nmajority ")
    assert pd.read_csv("out.csv").columns.tolist() == ["WineId", "0", "1", "2"]
    assert AnswerKey.from_file("solution.csv", metric="log_loss").score("out.csv").public < 0.3


def test_baseline_skips_unsuitable_model_among_others(run_baseline):
    result = run_baseline("lda linear --target target --metric rmse")
    assert result.exit_code == 0
    assert "Skipped lda" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("lda", "give a labels file or a target column. Only the training data has 'target'"),
        ("lda --target quality", "There is no column 'quality'"),
        ("lda --target target --metric acuracy", "Did you mean 'accuracy'?"),
        ("lda --target target --features spectral", "'spectral' cannot be used"),
        ("lda --target target --output nowhere/out.csv", "does not exist"),
        ("lda --target target --output train.csv", "one of the input files"),
    ],
)
def test_baseline_rejects_invalid_options_and_writes_no_file(
    run_baseline, tmp_path, arguments, expected_message
):
    result = run_baseline(arguments)
    assert result.exit_code != 0
    assert expected_message in result.stderr
    assert not (tmp_path / "out.csv").exists()
