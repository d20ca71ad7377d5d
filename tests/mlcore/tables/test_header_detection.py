"""`read_dataset` keeps the first row of a table that has no header."""

import random

import pandas as pd
import pytest

from mlcore.tables import read_dataset

RANDOM = random.Random(0)
BODIES = {
    "numbers and a class": [f"4.{i * 7 % 10},2.{i * 3 % 10},{('elm', 'oak')[i % 2]}" for i in range(20)],
    "numbers only": [f"{RANDOM.gauss(5, 1):.2f},{RANDOM.gauss(90, 9):.1f},{i % 2}" for i in range(40)],
    "categories only": [",".join(RANDOM.choice(values) for values in ("pe", "xbf", "sy")) for _ in range(40)],
    "row ids and texts": [f"{i},message number {i},{i % 3}" for i in range(1, 30)],
    "missing values": ["?,1.5,a", *(f"{i},{i / 4},{'ab'[i % 2]}" for i in range(20))],
    "blank last value": ["3,1.5,", *(f"{i},{i / 4},{i % 7}" for i in range(20))],
    "dates": [f"2026-01-{day:02},{day * 7 % 5}.5,{day % 4}" for day in range(1, 29)],
}  # fmt: skip


@pytest.mark.parametrize("body", BODIES)
def test_read_dataset_keeps_first_row_without_header(body):
    table = read_dataset("\n".join(BODIES[body]).encode())
    assert table.names == ["column_1", "column_2", "column_3"]
    assert table.to_rows() == [line.split(",") for line in BODIES[body]]
    assert "no header" in table.notes[-1]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("header", ["width,height,label", "0,1,2"])
def test_read_dataset_keeps_header(body, header):
    table = read_dataset("\n".join([header, *BODIES[body]]).encode())
    assert (table.names, len(table), table.notes) == (header.split(","), len(BODIES[body]), [])


@pytest.mark.parametrize("header", ["2019,2020,2021", "400.5,402.5,405", "400.5,402.5,label"])
def test_read_dataset_keeps_header_of_years_or_wavelengths(header):
    assert read_dataset("\n".join([header, *BODIES["numbers only"]]).encode()).names == header.split(",")


def test_read_dataset_obeys_has_header():
    content = "\n".join(BODIES["numbers and a class"]).encode()
    assert read_dataset(content, has_header=True).names == ["4.0", "2.0", "elm"]
    assert len(read_dataset(b"first text,a\nsecond text,b\n", has_header=False)) == 2


def test_read_dataset_keeps_parquet_column_names():
    content = pd.DataFrame({"a": ["a", "b"], "b": ["b", "c"]}).to_parquet(index=False)
    assert read_dataset(content, has_header=False).names == ["a", "b"]
