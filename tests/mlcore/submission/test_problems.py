"""An invalid submission gets problems that explain the correction and reveal nothing about hidden labels."""

import random

import pytest

from tests.mlcore.submission.helpers import (
    BINARY_SOLUTION,
    MULTICLASS_SOLUTION,
    NUMERIC_SOLUTION,
    TEXT_SOLUTION,
    build_key,
    get_problems,
)


@pytest.mark.parametrize(
    ("solution", "metric", "text", "code", "advice"),
    [
        (BINARY_SOLUTION, "accuracy", "0 / 1 / 1 / 0", "no_id_column", "Add a column 'Id'"),
        (BINARY_SOLUTION, "accuracy", ",Survived / 0,0 / 1,1 / 2,1 / 3,0", "no_id_column", "row numbers"),
        (NUMERIC_SOLUTION, "mae", ",Price / 2,3 / 0,1 / 1,2", "no_id_column", "row numbers"),
        ("id,y / 1,a / 0,b", "accuracy", ",y / 0,a / 1,b", "no_id_column", "row numbers"),
        (NUMERIC_SOLUTION, "mae", ",House,Price / 0,8,3 / 1,7,1 / 2,6,2", "no_id_column", "no column 'Id'"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived,Survived / 11,0", "missing_ids", "3 of 4"),
        (BINARY_SOLUTION, "accuracy", "Id / 11 / 12 / 13 / 14", "missing_columns", "header Id,Survived"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived", "missing_ids", "no rows"),
        (
            BINARY_SOLUTION,
            "accuracy",
            "Id,Survived / 12,0 / 13,1 / 14,1 / 15,0",
            "unknown_ids",
            "shifted by one: subtract",
        ),
        (BINARY_SOLUTION, "accuracy", "Id,Survived / 1,0 / 2,1 / 3,1 / 4,0", "unknown_ids", "row numbers"),
        (
            BINARY_SOLUTION,
            "accuracy",
            "Id,Survived / 11.5,0 / 12,1 / 13,1 / 14,0",
            "unknown_ids",
            "'11.5' (line 2)",
        ),
        (TEXT_SOLUTION, "accuracy", "file,label / 13_01,cat", "unknown_ids", "spells it '0013_01'"),
        (
            BINARY_SOLUTION,
            "accuracy",
            "Id,Survived / 11,0 / 12,1 /  / 11,1",
            "duplicate_ids",
            "lines 2 and 5",
        ),
        (
            BINARY_SOLUTION,
            "accuracy",
            "Id,Survived / 11,0 / 12,1",
            "missing_ids",
            "2 of 4 ids are missing, such as 13 and 14",
        ),
        (BINARY_SOLUTION, "accuracy", "Id,Survived / 11,0.3", "unknown_label", "not predict_proba"),
        (TEXT_SOLUTION, "accuracy", "file,label / 7,3", "unknown_label", "class numbers"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived / 11,tensor(1)", "unknown_label", ".item()"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived / 11,[1]", "unknown_label", ".ravel()"),
        (TEXT_SOLUTION, "accuracy", "file,label / 7,b'cat'", "unknown_label", ".decode()"),
        (TEXT_SOLUTION, "accuracy", "file,label / 7,cats", "unknown_label", "Did you mean 'cat'"),
        (BINARY_SOLUTION, "accuracy", "Id,a,b / 11,0,1", "ambiguous_columns", "column 'a' and column 'b'"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived,y_pred / 11,0,1", "ambiguous_columns", "'y_pred'"),
        (BINARY_SOLUTION, "accuracy", "Id,Survived,survived / 11,0,1", "ambiguous_columns", "'survived'"),
        ("id,y / 0,1 / 1,0", "accuracy", "0,1 / 1,0", "ambiguous_columns", "The id could be"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,1 / 1, / 2,3", "empty_values", "line 3"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,NaN", "not_a_number", "missing values"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,tensor(0.3)", "not_a_number", ".item()"),
        (
            NUMERIC_SOLUTION,
            "rmse",
            'Id,Price / 0,"1,000" / 1,"2,001" / 2,3',
            "not_a_number",
            "decimals or for thousands",
        ),
        (
            NUMERIC_SOLUTION,
            "rmse",
            "Id;Price / 0;1.000 / 1;2.001 / 2;3",
            "not_a_number",
            "decimals or for thousands",
        ),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,1,5 / 1,2,5 / 2,3,5", "unreadable", "decimals with a point"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,inf", "out_of_range", "'inf' (line 2)"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,1e200", "out_of_range", "diverge"),
        (NUMERIC_SOLUTION, "rmsle", "Id,Price / 0,-1", "out_of_range", "above -1"),
        (BINARY_SOLUTION, "log_loss", "Id,Survived / 11,1.2", "out_of_range", "from 0 to 1"),
        (MULTICLASS_SOLUTION, "log_loss", "id,a,b,c / 1,0,0,0", "out_of_range", "line 2"),
        (MULTICLASS_SOLUTION, "log_loss", "id,a,b / 1,0,1", "missing_columns", "no column for 'c'"),
        (
            MULTICLASS_SOLUTION,
            "log_loss",
            "1,0,0,1 / 2,0,0,1 / 3,0,0,1",
            "missing_columns",
            "header id,a,b,c",
        ),
        (MULTICLASS_SOLUTION, "map_at_3", "id,y / 1,a b / 2,a x", "unknown_label", "line 3"),
        (
            MULTICLASS_SOLUTION,
            "map_at_3",
            "id,a,b,c / 1,1,2,3 / 2,2,1,3 / 3,3,2,1",
            "ambiguous_columns",
            "ranks",
        ),
        (MULTICLASS_SOLUTION, "adjusted_rand", "id,y / 1,0 / 2,NaN / 3,0", "unknown_label", "'NaN' (line 3)"),
        (
            MULTICLASS_SOLUTION,
            "adjusted_rand",
            "id,y / 1,0.3 / 2,0.9 / 3,0.4",
            "unknown_label",
            "not a cluster",
        ),
        ("id,y / é,1 / a,2", "mae", "id,y / e\u0301,1", "unknown_ids", "normalize('NFC'"),
        ("id,y / é,1 / e\u0301,2", "mae", "id,y / é,1 / é,2", "duplicate_ids", "lines 2 and 3"),
        (NUMERIC_SOLUTION, "rmse", "Id,Price / 0,0,5 / 1,1,5 / 2,2,5", "unreadable", "decimals with a point"),
        (TEXT_SOLUTION, "accuracy", "file,label / 7,WAHR", "unknown_label", "'WAHR'"),
        (
            "day,y / 2026-03-01,1 / 2026-03-02,1",
            "mae",
            "day,y / 2026-03-01 00:00:00,1",
            "unknown_ids",
            "spells it",
        ),
    ],
)
def test_check_reports_problem_code_and_advice(solution, metric, text, code, advice):
    assert advice in get_problems(build_key(solution, metric), text)[code]


def test_check_reports_ambiguous_mark_in_last_row():
    rows = [f"{i};{900 + i}" for i in range(50)]
    key = build_key(" / ".join(["id;y", *rows, "50;1200"]), "mae")
    assert set(get_problems(key, " / ".join(["id;y", *rows, "50;1.200"]))) == {"not_a_number"}


def test_check_reports_all_problems_at_once():
    problems = get_problems(build_key(NUMERIC_SOLUTION, "rmsle"), "Id,Price / 0, / 0,-5 / 9,abc")
    assert set(problems) == {
        "unknown_ids",
        "duplicate_ids",
        "missing_ids",
        "empty_values",
        "not_a_number",
        "out_of_range",
    }


@pytest.mark.parametrize("text", ["id,y / 3,z / 3,a / 40,b", "id,y / 5,a", "y / a", "id,y / 1,0.5 / 2,"])
def test_problems_and_sample_do_not_depend_on_labels_split_or_row_order(text):
    def build_random_key(seed):
        rng = random.Random(seed)
        rows = [
            f"{i},{rng.choice('ab')},{rng.choice(['Public', 'Private'])}" for i in rng.sample(range(20), 20)
        ]
        return build_key(" / ".join(["id,y,Usage", *rows]), classes="abc")

    first_key, *other_keys = (build_random_key(seed) for seed in range(5))
    assert all(get_problems(key, text) == get_problems(first_key, text) for key in other_keys)
    assert all(key.build_sample_csv() == first_key.build_sample_csv() for key in other_keys)
