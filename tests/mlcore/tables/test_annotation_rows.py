"""`read_dataset` skips rows of units, totals and remarks, and keeps samples that resemble them."""

import pytest

from mlcore.tables import read_dataset

BY_ID = ["id,width,price", *(f"{i},{i}.5,{i * 100}" for i in range(1, 7))]
BY_WORD = ["word,count,kind", *(f"word{i},{i},{i % 2}" for i in range(1, 7))]


@pytest.mark.parametrize(
    ("lines", "index", "annotation"),
    [
        (BY_ID, 1, ",cm,$"),
        (BY_ID, 7, "Total,24.0,2100"),
        (BY_ID, 7, "Average,4.0,350"),
        (BY_ID, 7, "Source: the registry"),
        (BY_WORD, 7, "Total,21,3"),
    ],
)
def test_read_dataset_skips_annotation_row(lines, index, annotation):
    table = read_dataset("\n".join([*lines[:index], annotation, *lines[index:]]).encode())
    assert table.to_rows() == [line.split(",") for line in lines[1:]]
    assert f"Skipped line {index + 1}, which is not a sample" in table.notes[0]


@pytest.mark.parametrize(
    ("lines", "sample"),
    [(BY_WORD, "total,4,1"), (BY_WORD, "word7,unknown,"), (BY_ID, "7,wide,700"), (BY_ID, "NA,?,NA")],
)
def test_read_dataset_keeps_unusual_sample(lines, sample):
    table = read_dataset("\n".join([*lines, sample]).encode())
    assert (len(table), table.notes) == (7, [])
