"""`load_task` with tables: ids, types, dates and long format."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from mlcore.datasets import SampleKind, load_task
from tests.mlcore.datasets.helpers import assert_task_rejected


def test_load_task_drops_ids_and_keeps_column_types(write_files):
    paths = write_files(
        train=",PassengerId,Age,Ticket,Survived,Boat\n0,007,22,A5,yes,3\n1,008,NA,12,no,\n2,009,4,13,,1\n",
        test="passenger id;ticket;age\n010;14;3,5\n",
    )
    task = load_task(**paths, target="survived")
    assert task.X.columns.tolist() == ["Age", "Ticket"]
    assert task.X_test.to_numpy().tolist() == [[3.5, "14"]]
    assert (task.y.tolist(), task.test_ids, task.target_columns) == (["yes", "no"], ["010"], ("Survived",))
    assert task.notes == [
        "Left out 'Boat', which the test data lacks.",
        "Left out 1 training sample with no label.",
    ]


def test_load_task_takes_target_and_id_order_from_sample(write_files):
    paths = write_files(
        train="key,x,y\n1,10,a\n2,20,b\n", test="key,x\n3,30\n4,40\n", sample="Key,y\n4,a\n3.0,a\n"
    )
    task = load_task(**paths)
    assert (task.id_column, task.test_ids, task.X_test["x"].tolist()) == ("Key", ["4", "3.0"], [40, 30])


def test_load_task_treats_repeated_id_column_as_feature(write_files):
    task = load_task(**write_files(train="store_id,y\n1,a\n1,b\n", test="store_id\n1\n1\n"), target="y")
    assert (task.X.columns.tolist(), task.test_ids) == (["store_id"], ["0", "1"])
    assert task.notes == ["Found no ids in the test data, so its rows are numbered from 0."]


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "bottle", "wine_id"])
def test_load_task_matches_rows_by_id_under_any_column_name(write_files, header):
    paths = write_files(
        train=f"{header},x\n9,90\n2,20\n5,50\n",
        labels="Id,y\n2,b\n5,c\n9,a\n",
        groups="Id,group\n5,p\n2,q\n9,p\n",
        test=f"{header},x\n7,70\n3,30\n",
        sample="Id,y\n3,a\n7,a\n",
    )
    task = load_task(**paths)
    assert (task.X.values.tolist(), task.y.tolist()) == ([[90], [20], [50]], ["a", "b", "c"])
    assert (task.groups.tolist(), task.X_test["x"].tolist()) == ([0, 1, 0], [30, 70])


@pytest.mark.parametrize(("header", "name"), [("", "Id"), ("ID", "ID"), ("wine_id", "wine_id")])
def test_load_task_uses_test_table_ids_without_sample(write_files, header, name):
    task = load_task(**write_files(train="x,y\n1,a\n2,b\n", test=f"{header},x\n7,70\n3,30\n"), target="y")
    assert (task.id_column, task.test_ids) == (name, ["7", "3"])


def test_load_task_keeps_date_id_as_feature(write_files):
    paths = write_files(
        train="day,x,y\n2024-03-01,1,5\n", test="day,x\n2024-03-02,2\n", sample="day,y\n2024-03-02,0"
    )
    assert load_task(**paths).X_test.values.tolist() == [[pd.Timestamp("2024-03-02", tz="UTC"), 2]]
    assert load_task(**paths, layout="signal").X_test.tolist() == [[[2]]]


@pytest.mark.parametrize("separator", ",; ")
def test_load_task_reads_tables_without_header(write_files, separator):
    train, test = (text.replace(",", separator) for text in ("7,1.5,2\n8,3.5,4\n", "5.5,6\n0,0\n"))
    task = load_task(**write_files(train=train, test=test), target="1")
    assert (task.X.values.tolist(), task.y.tolist()) == ([[1.5, 2], [3.5, 4]], [7, 8])
    assert task.X_test.values.tolist() == [[5.5, 6], [0, 0]]
    assert_task_rejected(
        "missing_columns", "no header, and 3 and 2 columns", **write_files(train=train, test=test)
    )


def test_load_task_treats_shared_numeric_row_as_header(write_files):
    task = load_task(**write_files(train="0,1\n5,6\n7,8\n", test="0,1\n9,9\n", labels="0\n3\n4\n"))
    assert (task.X.values.tolist(), task.y.tolist()) == ([[5, 6], [7, 8]], [3, 4])


@pytest.mark.parametrize("template", ['"${:,.2f}"', "{}%", "{} €"])
def test_load_task_reads_currency_and_percentages_as_numbers(write_files, template):
    amounts = np.arange(30) * 100.5
    rows = "".join(f"{template.format(amount)},a\n" for amount in amounts)
    task = load_task(
        **write_files(train=f"x,y\n{rows}", test=f"id,x\n1,{template.format(2.5)}\n"), target="y"
    )
    assert ([*task.X["x"], *task.X_test["x"]], task.notes) == ([*amounts, 2.5], [])


def test_load_task_normalises_labels_like_answer_key(write_files):
    task = load_task(
        **write_files(train="x,y\n1,TRUE\n2,true\n3,cat\n4,Cat\n", test="id,x\n1,3\n"), target="y"
    )
    assert task.y.tolist() == ["True", "True", "cat", "Cat"]
    assert task.notes == [
        "Some classes differ only in letter case, and are treated as different: 'Cat' and 'cat'."
    ]


@pytest.mark.parametrize("labels", [["007", "7"], ["NA", "None"], ["None", "1"], ["True", "False"]])
def test_load_task_keeps_text_labels_unchanged(write_files, labels):
    assert (
        load_task(
            **write_files(train="x,y\n1,{}\n2,{}\n".format(*labels), test="x\n3\n"), target="y"
        ).y.tolist()
        == labels
    )


@pytest.mark.parametrize(
    "date_format",
    ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y/%m/%d", "%d %b %Y"],
)
def test_load_task_parses_date_formats(write_files, date_format):
    days = pd.to_datetime(["2024-03-02", "2024-03-04", "2024-03-25"], utc=True)
    first, second, third = days.strftime(date_format)
    task = load_task(
        **write_files(train=f"day,y\n{first},1\n{second},2\n", test=f"day,z\n{third},0\n"), target="y"
    )
    assert [*task.X["day"], *task.X_test["day"]] == list(days)


def test_load_task_accepts_mixed_date_formats_and_notes_ambiguity(write_files):
    task = load_task(**write_files(train="day,y\n02.03.2024,1\n", test="day,z\n2024-03-02,0\n"), target="y")
    assert task.X["day"][0] == task.X_test["day"][0] == pd.Timestamp("2024-03-02", tz="UTC")
    assert task.notes[0] == "Day and month in 'day' could be swapped. Read '02.03.2024' as 02 March."


def test_load_task_reads_spreadsheet_serials_as_dates(write_files):
    task = load_task(**write_files(train="day,y\n2024-03-01,1\n", test="day,z\n45353.5,0\n"), target="y")
    assert task.X_test["day"][0] - task.X["day"][0] == pd.Timedelta(hours=36)
    assert task.notes[0] == "Read the numbers in 'day' as a spreadsheet's dates: '45353.5' as 2024-03-02."


def test_load_task_notes_other_numbers_in_date_column(write_files):
    task = load_task(**write_files(train="day,y\n2024-03-01,1\n", test="day,z\n17,0\n"), target="y")
    assert (task.X_test["day"][0], task.notes[0].endswith("Read both as text.")) == ("17", True)


def test_load_task_reads_rare_text_among_numbers_as_missing(write_files):
    rows = "".join(f"{i}.5,{i % 2}\n" for i in range(40))
    task = load_task(**write_files(train=f"x,y\n{rows}", test="x\nunknown\n1\n"), target="y")
    np.testing.assert_array_equal(task.X_test["x"], [np.nan, 1])
    assert "'unknown'" in task.notes[0]


@pytest.mark.parametrize(("prefix", "zoom"), [("v", 2), ("pixel", 1)])
def test_load_task_reads_pixel_columns_as_images(write_files, prefix, zoom):
    digits = load_digits()
    pixels = pd.DataFrame(np.kron(digits.images[:50], np.ones((zoom, zoom))).reshape(50, -1)).add_prefix(
        prefix
    )
    paths = write_files(
        train=pixels.assign(label=digits.target[:50]).to_csv(index=False), test=pixels.to_csv(index=False)
    )
    assert np.array_equal(load_task(**paths, target="label").X[:, ::zoom, ::zoom, 0], digits.images[:50])


def test_load_task_sorts_and_resamples_long_table(write_files):
    rows = [("b", 2, 30), ("a", 0, 1), ("b", 0, 10), ("a", 2, 3), ("a", 1, 2), ("b", 1, 20)]
    paths = write_files(
        train=pd.DataFrame(rows, columns=["series_id", "time", "x"]).to_csv(index=False),
        test="series_id,time,x\n" + "".join(f"c,{step},{step}\n" for step in range(5)),
        labels="series_id,group_id,surface\na,1,ice\nb,2,snow\n",
    )
    task = load_task(**paths)
    assert dict(zip(task.y, task.X[:, 0].tolist(), strict=True)) == {"ice": [1, 2, 3], "snow": [10, 20, 30]}
    assert (task.kind, task.X_test.tolist(), task.test_ids, len(set(task.groups))) == (
        SampleKind.SIGNAL,
        [[[0, 2, 4]]],
        ["c"],
        2,
    )


@pytest.mark.parametrize(
    "header", ["id,series_id,Time (s)", ",id,time_ms", ",recording_id,t", "row_id,sequence,frame_index"]
)
def test_load_task_reads_labels_from_long_table(write_files, header):
    paths = write_files(
        train=f"{header},x,y\n4,a,2,30,p\n9,a,0,10,p\n2,a,1,20,p\n",
        test=f"{header},x\n5,b,1,2\n1,b,0,1\n3,b,2,3\n",
    )
    task = load_task(**paths, target="y")
    assert (task.X.tolist(), task.y.tolist(), task.test_ids) == ([[[10, 20, 30]]], ["p"], ["b"])


def test_load_task_keeps_series_column_with_varying_target_as_feature(write_files):
    task = load_task(**write_files(train="series,y\n3,a\n3,b\n3,a\n", test="series\n3\n"), target="y")
    assert task.X.values.tolist() == [[3]] * 3
