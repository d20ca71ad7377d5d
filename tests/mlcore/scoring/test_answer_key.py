"""`AnswerKey`: reading a solution file, the sample submission, and scoring by split."""

import csv
import io

import pytest

from mlcore import AnswerKey, InvalidSolution, InvalidSubmission
from mlcore.metrics import Input, get_all_metrics
from tests.mlcore.submission.helpers import (
    BINARY_SOLUTION,
    MULTICLASS_SOLUTION,
    build_key,
    encode_lines,
    get_problems,
)


def test_from_file_does_not_take_target_ending_in_id_as_id_column():
    assert build_key("station,humid / a,40 / b,55", "mae").id_column == "station"


@pytest.mark.parametrize("metric", get_all_metrics().values(), ids=lambda metric: metric.name)
def test_sample_is_valid_and_predictions_round_trip(metric):
    key = build_key(BINARY_SOLUTION if metric.binary else "id,y / 3,1 / 1,2 / 2,5", metric.name)
    predictions = key.read(key.build_sample_csv())
    assert predictions.notes == []
    assert key.to_csv(predictions.values) == key.build_sample_csv()
    assert key.compute_score(predictions.values, key.public_rows) == key.score(key.build_sample_csv()).public
    assert key.id_column in key.format_help()
    if metric.input is Input.LABELS:
        assert key.read(key.to_csv([key.classes[code] for code in key.truth])).values.tolist() == list(
            key.truth
        )


def test_from_file_accepts_one_hot_targets():
    key = build_key("id,b,a,c / 1,0,1,0 / 2,1,0,0 / 3,0,0,1", "brier")
    assert key.score(encode_lines("id,a,b,c / 1,1,0,0 / 2,0,1,0 / 3,0,0,1")).public == 0


def test_binary_metric_requires_and_uses_positive_class():
    solution, submission = "id,y / 1,ham / 2,spam / 3,spam", encode_lines("id,y / 1,-4 / 2,7 / 3,0.5")
    with pytest.raises(InvalidSolution, match="which of 'ham' and 'spam'"):
        build_key(solution, "auc")
    assert build_key(solution, "auc", positive_class="spam").score(submission).public == 1
    key = build_key(solution, "auc", positive_class="ham")
    assert key.score(submission).public == 0
    assert key.score(encode_lines("id,ham,spam / 1,.9,.1 / 2,.2,.8 / 3,.3,.7")).public == 1
    assert "missing_columns" in get_problems(key, "id,spam / 1,.1 / 2,.8 / 3,.7")


def test_score_excludes_ignored_rows():
    key = build_key("Usage,y,id / public,a,1 / Ignored,b,2 / PRIVATE,b,3")
    score = key.score(encode_lines("id,y / 1,a / 2,a / 3,b"))
    assert (score.public, score.private, key.n_public, key.n_private) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("solution", "metric", "options", "code"),
    [
        ("id,y / 1,a / 1,b", "accuracy", {}, "duplicate_ids"),
        ("id,y / 1,a / 2,", "accuracy", {}, "empty_values"),
        ("1,0 / 2,1", "accuracy", {}, "missing_columns"),
        ("1,cat / 2,dog / 3,cat", "accuracy", {}, "missing_columns"),
        ("id,y,Usage / 1,a,Test", "accuracy", {}, "unknown_usage"),
        ("id,y,Usage / 1,a,Private", "accuracy", {}, "empty_split"),
        ("id,y,z / 1,a,b", "accuracy", {}, "ambiguous_columns"),
        (MULTICLASS_SOLUTION, "rmse", {}, "not_a_number"),
        (MULTICLASS_SOLUTION, "quadratic_kappa", {}, "not_a_number"),
        (MULTICLASS_SOLUTION, "auc", {}, "not_binary"),
        (MULTICLASS_SOLUTION, "accuracy", {"other_metrics": ["log_loss"]}, "incompatible_metric"),
        (BINARY_SOLUTION, "f1", {"positive_class": "yes"}, "unknown_label"),
    ],
)
def test_from_file_rejects_invalid_solution(solution, metric, options, code):
    with pytest.raises(InvalidSolution) as caught:
        build_key(solution, metric, **options)
    assert [problem.code for problem in caught.value.problems] == [code]


def test_real_submissions_get_expected_score_or_problem(real_data):
    cases = list(
        csv.DictReader(io.StringIO((real_data / "submissions/expected.tsv").read_text()), delimiter="\t")
    )
    assert cases
    for case in cases:
        key = AnswerKey.from_file(real_data / case["solution"], case["metric"])
        path = real_data / "submissions" / case["file"]
        if case["problem"]:
            with pytest.raises(InvalidSubmission) as caught:
                key.score(path)
            assert case["problem"] in [problem.code for problem in caught.value.problems], path.name
        else:
            score, expected = key.score(path), [float(case["public"]), float(case["private"])]
            assert [score.public, score.private] == pytest.approx(expected, abs=1e-9), path.name
