"""Splits keep duplicates and series together, and follow a time column."""

import numpy as np
import pandas as pd
import pytest

from mlcore import InvalidSolution
from mlcore.splits import ensure_usage, make_competition, suggest_columns
from tests.support.tables import make_daily_sales, make_houses, read_csv, to_csv


def split_table(table, target, metric="accuracy", **options):
    """Return the files, and all their rows with the target and a Usage, which may be 'Training'."""
    files = make_competition(to_csv(table), target=target, metric=metric, **options)
    test = read_csv(files.test).merge(read_csv(files.solution))
    rows = pd.concat([read_csv(files.train).assign(Usage="Training"), test], ignore_index=True)
    return files, rows


def assert_in_time_order(times, usage):
    periods = times.groupby(usage).agg(["min", "max"]).loc[["Training", "Public", "Private"]]
    assert (periods["max"].to_numpy()[:-1] < periods["min"].to_numpy()[1:]).all()


def make_messages():
    numbers = np.random.default_rng(0).integers(0, 150, 300)
    texts = [f"Call me back about order {number}" for number in numbers]
    return pd.DataFrame({"text": texts, "label": np.where(numbers % 3, "ham", "spam")})


def make_signals(series_name="series_id"):
    series = np.repeat(np.arange(40) + 500, 6)
    return pd.DataFrame(
        {
            "row_id": [f"{number}_{step % 6}" for step, number in enumerate(series)],
            series_name: series,
            "step": np.tile(np.arange(6), 40),
            "x": np.random.default_rng(0).normal(size=len(series)).round(5),
            "surface": np.where(series < 520, "ice", "sand"),
        }
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("other_column", [None, "sender"])
def test_make_competition_keeps_duplicate_texts_together(seed, other_column):
    table = make_messages()
    table.loc[::2, "text"] = table.text[::2].str.upper().str.replace(" ", "  ")
    if other_column:
        table[other_column] = np.random.default_rng(1).random(len(table))
    _, rows = split_table(table, "label", seed=seed)
    assert rows.groupby(rows.text.str.split().str[-1]).Usage.nunique().max() == 1
    assert len(rows) == 300
    assert (rows.Usage == "Training").mean() == pytest.approx(0.6, abs=0.03)


def test_make_competition_keeps_duplicate_numbers_together_despite_row_numbers():
    table = pd.concat([make_houses(100)] * 2).assign(No=range(200))
    _, rows = split_table(table, "Price", "rmse")
    assert rows.groupby(["Area", "Rooms"]).Usage.nunique().max() == 1


def test_make_competition_spreads_combinations_of_few_categories():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 2, (300, 3)), columns=["sex", "deck", "y"])
    _, rows = split_table(table, "y")
    assert rows.groupby(["sex", "deck"]).Usage.nunique().min() == 3


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y %H:%M", "%b %d, %Y"])
def test_make_competition_splits_dated_rows_by_time(date_format):
    table = make_daily_sales().sample(frac=1, random_state=0)
    files, rows = split_table(table.assign(day=table.day.dt.strftime(date_format)), "sales", "mae")
    days = pd.to_datetime(rows.day, format=date_format)
    assert_in_time_order(days, rows.Usage)
    assert days.is_monotonic_increasing
    assert rows.Usage.value_counts().to_dict() == {"Training": 60, "Public": 12, "Private": 28}
    assert "Split by time on 'day'" in files.notes[1]


@pytest.mark.parametrize(
    "columns",
    [
        {"period": pd.period_range("2001-01", periods=100, freq="M").astype(str)},
        {"when": pd.period_range("2001-01", periods=100, freq="Q").astype(str)},
        {"when": pd.period_range("2001-01", periods=100, freq="M").strftime("%b %Y")},
        {"timestamp": 1_900_000_000 + 3600 * np.arange(100)},
        {"Year": 2001 + np.arange(100) // 12, "Month": 1 + np.arange(100) % 12},
        {
            "Year": 2001 + np.arange(100) // 12,
            "Month": pd.period_range("2001-01", periods=100, freq="M").strftime("%B"),
        },
        {"Datum": pd.date_range("2020-04-01", periods=100).strftime("%Y%m%d")},
        {"t": np.arange(100)},
    ],
)
def test_make_competition_detects_other_time_formats(columns):
    table = make_daily_sales().drop(columns="day").assign(**columns, rank=range(100))
    _, rows = split_table(table, "sales", "mae")
    assert list(rows["rank"]) == list(range(100))


@pytest.mark.parametrize(
    "columns",
    [
        {"date_of_birth": pd.date_range("1990-01-01", periods=200)},
        {"Year": np.random.default_rng(0).integers(1990, 2020, 200)},
        {"time": np.random.default_rng(0).integers(0, 300, 200)},
    ],
)
def test_suggest_columns_does_not_mistake_features_for_time(columns):
    assert suggest_columns(to_csv(make_houses().assign(**columns))).time_column is None


def test_make_competition_shuffles_dated_rows_only_on_request():
    files, rows = split_table(make_daily_sales(), "sales", "mae", time_column="")
    assert rows.day[rows.Usage == "Training"].max() > rows.day[rows.Usage == "Private"].min()
    assert "shuffled" in files.notes[1]


def test_make_competition_cuts_all_series_of_a_forecast_at_one_time():
    table = pd.concat([make_daily_sales().assign(shop=shop) for shop in "abc"])
    _, rows = split_table(table, "sales", "mae", time_column="day", group_column="shop")
    assert_in_time_order(rows.day, rows.Usage)
    assert rows.groupby("Usage").shop.nunique().min() == 3


def test_make_competition_keeps_dated_groups_with_one_label_whole():
    patients = np.arange(100) // 5
    table = make_daily_sales().assign(patient=np.roll(patients, 2), ill=np.roll(patients, 2) % 2)
    files = make_competition(to_csv(table), target="ill", metric="accuracy")
    train, solution = read_csv(files.train), read_csv(files.solution)
    assert set(train.patient).isdisjoint(solution.Group)
    assert train.day.min() < read_csv(files.test).day.min()


def test_make_competition_drops_later_copies_in_a_split_by_time():
    table = make_messages().assign(sent=pd.date_range("2030-01-01", periods=300))
    files, rows = split_table(table, "label")
    assert_in_time_order(rows.sent, rows.Usage)
    assert rows.groupby("text").Usage.nunique().max() == 1
    assert f"Left out {300 - len(rows)} later copies" in " ".join(files.notes)


@pytest.mark.parametrize(
    ("column", "message_pattern"), [("word", "neither dates nor numbers"), ("half", "3 different")]
)
def test_make_competition_rejects_an_unusable_time_column(column, message_pattern):
    with pytest.raises(InvalidSolution, match=message_pattern):
        split_table(
            make_daily_sales().assign(word="soon", half=[0, 1] * 50), "sales", "mae", time_column=column
        )


def test_ensure_usage_makes_the_earliest_dated_ids_public():
    solution = read_csv(ensure_usage(to_csv(make_daily_sales()[["day", "sales"]][::-1]), "mae"))
    assert list(solution.sort_values("day").Usage) == ["Public"] * 30 + ["Private"] * 70


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("series_id", {}),
        ("series_id", {"group_column": "series_id"}),
        ("series_id", {"id_column": "series_id"}),
        ("series_id", {"id_column": "row_id", "group_column": ""}),
        ("trial_id", {}),
        ("take", {"series_column": "take"}),
    ],
)
def test_make_competition_gives_each_series_one_new_id(name, options):
    source = make_signals(name)
    files, rows = split_table(source, "surface", **options)
    assert list(read_csv(files.test).columns) == [name, "step", "x"]
    assert list(read_csv(files.solution)[name]) == list(range(24, 40))
    assert list(rows.step) == list(range(6)) * 40
    original_ids = rows.merge(read_csv(files.id_map))["Original id"]
    restored = rows.assign(**{name: original_ids}).sort_values([name, "step"])
    columns = [name, "x", "surface"]
    assert restored[columns].to_numpy().tolist() == source[columns].to_numpy().tolist()


def test_make_competition_keeps_groups_of_series_together():
    source = make_signals().assign(group_id=np.arange(240) // 24)
    files, _ = split_table(source, "surface", group_column="series_id")
    assert set(read_csv(files.train).group_id).isdisjoint(read_csv(files.solution).Group)
    assert "group_id" not in read_csv(files.test)


def test_make_competition_keeps_series_with_a_label_for_each_step_whole():
    _, rows = split_table(make_signals().assign(surface=["ice", "sand", "ice"] * 80), "surface")
    assert rows.groupby("series_id").Usage.nunique().max() == 1
    assert rows.series_id.notna().all()


def test_suggest_columns_detects_series_and_time():
    signals, sales = (suggest_columns(to_csv(table)) for table in (make_signals(), make_daily_sales()))
    assert (signals.series_column, signals.group_column, signals.time_column) == (
        "series_id",
        "series_id",
        None,
    )
    assert (sales.time_column, sales.target, sales.metric) == ("day", "sales", "rmse")


@pytest.mark.parametrize(
    "date_format", ["%m/%d/%y", "%d/%m/%y %H:%M", "%d.%m.%y", "%d-%b-%y", "%Y%m%dT%H%M%S", "%Y年%m月%d日"]
)
def test_make_competition_splits_by_time_in_other_date_formats(date_format):
    sales = make_daily_sales()
    _, rows = split_table(sales.assign(day=sales.day.dt.strftime(date_format)), "sales", "mae")
    assert_in_time_order(pd.to_datetime(rows.day, format=date_format), rows.Usage)


def test_make_competition_keeps_rows_of_a_repeated_id_together():
    rng = np.random.default_rng(0)
    customers = np.repeat(np.arange(100), 2)
    table = pd.DataFrame({"customer_id": customers, "x": rng.random(200), "y": rng.choice(2, 100)[customers]})
    files = make_competition(to_csv(table), target="y", metric="accuracy")
    assert set(read_csv(files.train).customer_id).isdisjoint(read_csv(files.solution).Group)
