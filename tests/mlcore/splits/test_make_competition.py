"""`make_competition`, `ensure_usage` and `suggest_columns` on tables that are split at random."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import AnswerKey, InvalidSolution
from mlcore.review import review
from mlcore.splits import ensure_usage, make_competition, suggest_columns
from tests.support.tables import read_csv, to_csv


def make_recordings():
    """Return a table that is sorted by class, with one class that has a single recording."""
    group = np.repeat(np.arange(31), 10)
    x = np.random.default_rng(0).normal(size=len(group)).round(4)
    label = np.array(["grass", "ice", "sand", "wood"])[group // 10]
    return pd.DataFrame({"# Id": range(len(group)), "Group Id": group, "Surface": label, "x": x})


def test_ensure_usage_is_stratified_and_seeded():
    solution = to_csv(pd.DataFrame({"id": range(1000), "y": ["rare"] * 10 + ["common"] * 990}))
    solution_frame = read_csv(ensure_usage(solution, "auc"))
    assert solution_frame[solution_frame.Usage == "Public"].y.value_counts().to_dict() == {
        "common": 297,
        "rare": 3,
    }
    assert (
        ensure_usage(solution, "auc")
        == ensure_usage(solution, "auc")
        != ensure_usage(solution, "auc", seed=1)
    )


def test_ensure_usage_keeps_existing_usage_and_values():
    solution = b"Title\nid;y;usage\n007;1,250;private\n7;2;public\n"
    assert ensure_usage(solution, "rmse") == b"id,y,Usage\n007,1.250,Private\n7,2,Public\n"


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 8)), min_size=2, max_size=40), st.floats(0.01, 0.99)
)
def test_ensure_usage_keeps_groups_whole_and_fills_both_splits(rows, share):
    table = pd.DataFrame([*rows, (0, 9)], columns=["y", "Group"]).reset_index(names="id")
    solution_frame = read_csv(ensure_usage(to_csv(table), "accuracy", public_share=share))
    assert solution_frame.groupby("Group").Usage.nunique().max() == 1
    assert set(solution_frame.Usage) == {"Public", "Private"}


def test_make_competition_creates_consistent_files():
    source = make_recordings()
    files = make_competition(to_csv(source), target="surface", metric="accuracy", group_column="Group Id")
    train, test, solution = read_csv(files.train), read_csv(files.test), read_csv(files.solution)
    assert list(test.columns) == ["Id", "x"]
    assert list(test.Id) == list(solution.Id) == list(read_csv(files.sample).Id)
    assert len(test) == 120
    assert set(train["Group Id"]).isdisjoint(solution.Group)
    assert solution.groupby("Usage").Surface.nunique().to_dict() == {"Private": 3, "Public": 3}
    assert files.classes == ["grass", "ice", "sand", "wood"]
    assert "'wood' will occur only in training" in files.notes[-1]

    rebuilt = (
        pd.concat([train, test.merge(solution)]).merge(read_csv(files.id_map)).sort_values("Original id")
    )
    assert rebuilt[["x", "Surface"]].to_numpy().tolist() == source[["x", "Surface"]].to_numpy().tolist()

    key = AnswerKey.from_file(files.solution, "accuracy", classes=files.classes)
    data_files = {
        name: lambda name=name: io.BytesIO(getattr(files, name)) for name in ("train", "test", "sample")
    }
    assert {finding.level for finding in review(key, data_files)} == {"info"}


def test_make_competition_excludes_detected_id_and_group_from_features():
    files = make_competition(to_csv(make_recordings()), target="Surface", metric="log_loss")
    assert list(read_csv(files.test).columns) == ["Id", "x"]


def test_make_competition_keeps_group_column_as_feature_on_request():
    files = make_competition(to_csv(make_recordings()), target="Surface", metric="accuracy", group_column="")
    assert "Group Id" in read_csv(files.test).columns


def test_make_competition_names_feature_that_leaks_target():
    source = to_csv(make_recordings().rename(columns={"Group Id": "room"}))
    assert "derived from 'room'" in make_competition(source, target="Surface", metric="accuracy").notes[-1]
    files = make_competition(source, target="Surface", metric="accuracy", drop_columns=["room"])
    assert b"room" not in files.train + files.test


def test_make_competition_preserves_numbers_and_drops_unlabelled_rows():
    source = pd.DataFrame({"x": np.arange(50) + 0.125, "price": [np.nan, *np.arange(1, 50) + 0.125]})
    files = make_competition(to_csv(source, sep=";", decimal=","), target="price", metric="rmse")
    assert list(read_csv(files.test).x) == list(read_csv(files.solution).price)
    assert files.notes[0] == "Left out 1 row with no 'price'."


@pytest.mark.parametrize(
    ("options", "message_pattern"),
    [
        ({"target": "Floor"}, "no column 'Floor'"),
        ({"target": "x"}, "choose a metric such as RMSE"),
        ({"target": "Surface", "group_column": "Surface"}, "different columns"),
        ({"target": "Surface", "drop_columns": ["x"]}, "no column left"),
    ],
)
def test_make_competition_rejects_invalid_column_choice(options, message_pattern):
    with pytest.raises(InvalidSolution, match=message_pattern):
        make_competition(to_csv(make_recordings()), metric="accuracy", **options)


def test_suggest_columns_detects_roles_and_metric():
    suggestions = suggest_columns(to_csv(make_recordings()))
    assert (suggestions.id_column, suggestions.target, suggestions.group_column) == (
        "# Id",
        "Surface",
        "Group Id",
    )
    assert suggestions.metric == "accuracy"
    assert suggest_columns(b"rooms,SalePrice\n1,100.5\n2,200\n").metric == "rmse"


def test_make_competition_splits_real_recordings_without_leaks(real_data):
    source = real_data / "robot-surface-2019/labelled.csv"
    files = make_competition(source, target="Surface", metric="accuracy", group_column="Group Id")
    key = AnswerKey.from_file(files.solution, "accuracy", classes=files.classes)
    codes = {finding.code for finding in review(key, {"test.csv": lambda: io.BytesIO(files.test)})}
    assert codes == {"class_missing", "class_not_tested", "resolution"}
    assert len(files.classes) == 9
