"""`find_leaks`: copies of test rows, derived columns, and test data that does not match the key."""

import bz2
import io
from functools import partial

import numpy as np
import pandas as pd
import pytest

from mlcore import AnswerKey
from mlcore.review import find_leaks, review
from mlcore.splits import make_competition
from tests.support.tables import (
    make_daily_sales,
    make_houses,
    make_passengers,
    read_csv,
    to_csv,
    to_npy,
    to_zip,
)

PASSENGERS = make_passengers()
rng = np.random.default_rng(0)
KEY = pd.DataFrame(
    {"Id": range(200), "y": rng.choice(["cat", "dog"], 200), "Usage": ["Public", "Private"] * 100}
)
TEST = pd.DataFrame({"Id": range(200), "x": rng.random(200)})


def make_openers(files):
    return {name: partial(io.BytesIO, content) for name, content in files.items()}


def get_errors(solution, files, metric="accuracy"):
    findings = find_leaks(AnswerKey.from_file(solution, metric), make_openers(files))
    return [(finding.code, finding.subject) for finding in findings if finding.level == "error"]


def get_errors_after_split(table, target, metric="accuracy", **extra_files):
    files = make_competition(to_csv(table), target=target, metric=metric)
    return get_errors(
        files.solution, {"train.csv": files.train, "test.csv": files.test, **extra_files}, metric
    )


COPIES = {
    "unchanged": to_csv(PASSENGERS),
    "in a zip": to_zip({"notes/all.bin": to_csv(PASSENGERS.sample(frac=1, random_state=0))}),
    "compressed": bz2.compress(to_csv(PASSENGERS, sep=";", decimal=",")),
    "renamed": to_csv(PASSENGERS.set_axis(list("abcdef"), axis=1).iloc[:, ::-1]),
    "without a header": to_csv(PASSENGERS.drop(columns="Name"), header=False),
    "name and recoded label": to_csv(
        PASSENGERS[["Name"]].assign(alive=PASSENGERS.Survived.map({0: "n", 1: "y"}))
    ),
    "cleaned": to_csv(PASSENGERS.assign(Name="", Deck=0)),
    "as JSON Lines": PASSENGERS.to_json(orient="records", lines=True).encode(),
    "as an array": to_npy(PASSENGERS[["Fare", "Age", "Survived"]].to_numpy(np.float32)),
    "labels in a separate file": to_zip(
        {
            "X.csv": to_csv(PASSENGERS.drop(columns="Survived")),
            "y.csv": to_csv(PASSENGERS[["PassengerId", "Survived"]][::-1]),
        }
    ),
}


@pytest.mark.parametrize("variant", COPIES)
def test_find_leaks_detects_labelled_table_despite_new_ids(variant):
    errors = get_errors_after_split(PASSENGERS, "Survived", extra=COPIES[variant])
    assert errors == [("solution_in_downloads", "extra")]


@pytest.mark.parametrize("dropped", [[], ["Survived"]])
def test_find_leaks_detects_rows_of_a_single_class(dropped):
    survivors = PASSENGERS[PASSENGERS.Survived == 1].drop(columns=dropped)
    errors = get_errors_after_split(PASSENGERS, "Survived", extra=to_csv(survivors))
    assert [subject for _, subject in errors] == ["extra"]


def test_find_leaks_detects_part_of_the_labelled_table():
    assert get_errors_after_split(PASSENGERS, "Survived", extra=to_csv(PASSENGERS[:60])) == [
        ("duplicate_rows", "extra")
    ]


def test_find_leaks_detects_table_of_categories_only():
    table = pd.DataFrame(np.random.default_rng(1).integers(0, 3, (400, 7)), columns=[*"abcdef", "y"])
    assert get_errors_after_split(table, "y") == []
    assert get_errors_after_split(table, "y", extra=to_csv(table)) == [("solution_in_downloads", "extra")]


def test_find_leaks_detects_test_images_among_the_training_data():
    images = rng.integers(0, 255, (300, 12, 12), np.uint8)
    labels = to_csv(pd.DataFrame({"y": [*KEY.y, *KEY.y[:100]]}))
    arrays = {"X_test.npy": to_npy(images[:200]), "X_train.npy": to_npy(images / 1), "y_train.csv": labels}
    assert get_errors(to_csv(KEY), arrays) == [("solution_in_downloads", "X_train.npy")]
    archives = {
        "test.zip": to_zip({f"{row}.png": b"\0" + images[row].tobytes() for row in KEY.Id}),
        "train.zip": to_zip({f"{KEY.y[row]}/a{row}.png": b"\0" + images[row].tobytes() for row in range(40)}),
    }
    assert get_errors(to_csv(KEY), archives) == [("duplicate_rows", "train.zip")]


def test_find_leaks_detects_labels_that_are_left_in_some_rows():
    test = TEST.assign(y=KEY.y.where(KEY.Id < 50))
    assert get_errors(to_csv(KEY), {"test.csv": to_csv(test)}) == [("solution_in_downloads", "test.csv")]


@pytest.mark.parametrize("seed", range(5))
def test_find_leaks_accepts_an_independent_sample_of_an_easy_task(seed):
    table = pd.DataFrame(np.random.default_rng(seed).integers(0, 4 + seed, (600, 3)), columns=list("abc"))
    table = table.assign(y=(table.a + table.b > 3 + seed).astype(int)).reset_index(names="Id")
    files = {"train.csv": to_csv(table[:400]), "test.csv": to_csv(table[400:].drop(columns="y"))}
    assert get_errors(to_csv(table[400:][["Id", "y"]]), files) == []


@pytest.mark.parametrize(
    "derive",
    [
        lambda houses: houses.Price / 1000,
        lambda houses: np.log(houses.Price),
        lambda houses: np.log10(houses.Price).round(1),
        lambda houses: -houses.Price.rank(),
        lambda houses: pd.qcut(houses.Price, 3, labels=["low", "middle", "high"]),
        lambda houses: (houses.Price / houses.Area).round(2),
    ],
)
def test_find_leaks_detects_column_derived_from_a_number(derive):
    houses = make_houses()
    assert get_errors_after_split(houses.assign(Extra=derive(houses)), "Price", "rmse") == [
        ("telling_column", "Extra")
    ]


def test_find_leaks_detects_terms_of_a_total():
    table = make_houses().assign(Land=rng.integers(10**4, 10**5, 200))
    errors = get_errors_after_split(table.assign(House=table.Price - table.Land), "Price", "rmse")
    assert errors == [("telling_column", "Land"), ("telling_column", "House")]


def test_find_leaks_detects_one_hot_encoding_of_the_classes():
    table = PASSENGERS.assign(A=PASSENGERS.Deck == "A", B=PASSENGERS.Deck == "B")
    assert get_errors_after_split(table, "Deck") == [("telling_column", "A"), ("telling_column", "B")]


def test_find_leaks_accepts_a_sample_of_zeros_for_numbers_that_are_mostly_one():
    solution = KEY.assign(y=(KEY.Id % 5 > 0).astype(int))
    assert get_errors(to_csv(solution), {"zeros.csv": to_csv(KEY[["Id"]].assign(y=0))}, "rmse") == []


def test_find_leaks_accepts_strong_features_and_a_shared_trend():
    assert get_errors_after_split(make_houses(), "Price", "rmse") == []
    sales = make_daily_sales().assign(
        sales=np.arange(100) ** 2.0, week=np.arange(100) // 7, number=range(100)
    )
    assert get_errors_after_split(sales, "sales", "mae") == []


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("test.csv", to_csv(TEST.assign(Id=TEST.Id + 1000)), "test_data_mismatch"),
        ("test.csv", to_csv(TEST.assign(Id=TEST.Id + 1)), "test_data_mismatch"),
        ("test.csv", to_csv(TEST.assign(Id=TEST.Id + 1000), header=["RowId", "x"]), "test_data_mismatch"),
        ("test.csv", to_csv(TEST[:150]), "test_rows_missing"),
        ("test.csv", to_csv(TEST[["x"]][:150]), "test_data_mismatch"),
        ("X_test.npy", to_npy(rng.random((150, 4))), "test_data_mismatch"),
        ("X_test.npy", to_npy(rng.random((150, 20, 20))), "test_data_mismatch"),
        ("data.npz", to_zip({"X_test.npy": to_npy(rng.random((150, 4)))}), "test_data_mismatch"),
        ("test.zip", to_zip({f"{row}.png": b"\0" for row in range(150)}), "test_rows_missing"),
        ("sample_submission.csv", to_csv(KEY[["Id"]][:150].assign(y="cat")), "test_data_mismatch"),
        ("sample_submission.csv", to_csv(KEY[["Id"]].assign(SalePrice=0.5)), "test_data_mismatch"),
    ],
    ids=range(11),
)
def test_find_leaks_reports_test_data_that_does_not_match_key(name, content, code):
    assert get_errors(to_csv(KEY), {name: content}) == [(code, name)]


@pytest.mark.parametrize(
    "files",
    [
        {"test_1.csv": to_csv(TEST[:120]), "test_2.csv": to_csv(TEST[120:])},
        {"test.csv": to_csv(pd.concat([TEST] * 3)), "test_stations.csv": b"station,height\na,1\nb,2\n"},
        {"test.csv": to_csv(TEST[["x"]], header=False), "README_test.md": b"# Test\n\nSee above\n"},
        {"test_a.npy": to_npy(rng.random((150, 4))), "test_b.npy": to_npy(rng.random((50, 4)))},
        {"test.zip": to_zip({f"{row}.npy": to_npy(rng.random((8, 3))) for row in range(200)})},
        {"sample_submission.csv": to_csv(KEY[["Id"]].assign(y="?"))},
    ],
    ids=range(6),
)
def test_find_leaks_accepts_test_data_in_other_layouts(files):
    assert get_errors(to_csv(KEY), files) == []


@pytest.mark.parametrize("evidence", ["dated ids", "public first", "dated test file"])
def test_review_does_not_warn_of_id_order_in_forecast(evidence):
    sales = make_daily_sales().reset_index(names="Id")
    usage = ["Public"] * 30 + ["Private"] * 70 if evidence == "public first" else ["Public", "Private"] * 50
    solution = sales[["day" if evidence == "dated ids" else "Id", "sales"]].assign(Usage=usage)
    files = {"test.csv": to_csv(sales.drop(columns="sales"))} if evidence == "dated test file" else {}
    findings = review(AnswerKey.from_file(to_csv(solution), "mae"), make_openers(files))
    assert {finding.level for finding in findings} == {"info"}


@pytest.mark.parametrize(
    ("name", "metric"),
    [("titanic", "accuracy"), ("house-prices", "rmsle"), ("digits", "accuracy"), ("cifar", "accuracy")],
)
def test_find_leaks_accepts_real_competitions(real_data, name, metric):
    files = {path.name: path.read_bytes() for path in (real_data / name).iterdir()}
    assert get_errors(files.pop("solution.csv"), files, metric) == []


def test_find_leaks_detects_real_titanic_table(real_data):
    content = (real_data / "titanic/train.csv").read_bytes()
    errors = get_errors_after_split(read_csv(content), "Survived", extra=content)
    assert errors == [("solution_in_downloads", "extra")]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_find_leaks_detects_labelled_table_in_any_json_orientation(orient):
    content = PASSENGERS.to_json(orient=orient).encode()
    assert get_errors_after_split(PASSENGERS, "Survived", extra=content) == [
        ("solution_in_downloads", "extra")
    ]


def test_find_leaks_detects_answers_in_a_json_object_by_id():
    content = KEY.set_index("Id").y.to_json().encode()
    assert get_errors(to_csv(KEY), {"a.json": content}) == [("solution_in_downloads", "a.json")]


def test_find_leaks_warns_of_a_csv_file_that_cannot_be_parsed():
    files = make_openers({"all.csv": to_csv(KEY) + b"1,2,3,4,5\n"})
    findings = find_leaks(AnswerKey.from_file(to_csv(KEY), "accuracy"), files)
    assert [finding.code for finding in findings] == ["download_not_checked"]


def test_find_leaks_does_not_validate_instructions_as_a_sample():
    assert get_errors(to_csv(KEY), {"submission_format.txt": b"Write Id,y\nand upload it\n"}) == []


@pytest.mark.parametrize("template", ["${:,.0f}", "{:.1f} EUR"])
def test_find_leaks_detects_target_with_a_currency(template):
    houses = make_houses()
    table = houses.assign(Listed=houses.Price.map(template.format))
    assert get_errors_after_split(table, "Price", "rmse") == [("telling_column", "Listed")]


def test_find_leaks_accepts_the_series_column_of_a_forecast_with_disjoint_ranges():
    sales = make_daily_sales()
    stores = [sales.assign(store=name, sales=sales.sales + 5000 * index) for index, name in enumerate("ABC")]
    assert get_errors_after_split(pd.concat(stores), "sales", "rmse") == []
