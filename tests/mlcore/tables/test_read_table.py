"""`read_table` gives the same table for every supported format, and explains why it rejects a file."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import InvalidFile
from mlcore.tables import ReadHints, normalise_name, read_table
from mlcore.tables.numeric_columns import read_numeric_column
from tests.support.tables import to_zip

NAMES = ["Id", "Name", "Mark"]
ROWS = [["007", "Zoë Müller", "NA"], ["0013_01", "O'Neil, Pat", "None"], ["139e5324", "José", ""]]


def build_csv(delimiter=",", lineterminator="\n", rows=(NAMES, *ROWS), **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue().replace("\r\n", lineterminator)


def build_workbook(**sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


FILES_BY_FORMAT = {
    "plain": build_csv().encode(),
    "semicolons": build_csv(";").encode(),
    "tabs in UTF-16": build_csv("\t", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": build_csv().encode("utf-16-le"),
    "big-endian UTF-16 without a BOM": build_csv().encode("utf-16-be"),
    "BOM": build_csv().encode("utf-8-sig"),
    "Windows-1252": build_csv().encode("cp1252"),
    "CR": build_csv(lineterminator="\r").encode(),
    "CR CR LF": build_csv(lineterminator="\r\r\n").encode(),
    "all quoted": build_csv(quoting=csv.QUOTE_ALL).encode(),
    "spaces before quotes": build_csv(quoting=csv.QUOTE_ALL).replace('","', '", "').encode(),
    "padded": build_csv(rows=[[f" {cell}\u00a0" for cell in row] for row in (NAMES, *ROWS)]).encode(),
    "empty rows": build_csv(lineterminator="\n\n,,\n  \n").encode(),
    "empty columns": build_csv(lineterminator=",,\n").encode(),
    "commas after rows only": (build_csv(rows=[NAMES]) + build_csv(lineterminator=",\n", rows=ROWS)).encode(),
    "short last row": build_csv().rstrip(",\n").encode(),
    "title": ("Class list\n\n" + build_csv()).encode(),
    "title with a comma": ("Class list, autumn;;\n" + build_csv(";")).encode(),
    "metadata above the header": ("Course:,ML,\nTerm:,Autumn,2026\n\n" + build_csv()).encode(),
    "Excel's sep line": ("sep=;\n" + build_csv(";")).encode(),
    "header repeated": build_csv(rows=[NAMES, ROWS[0], NAMES, *ROWS[1:]]).encode(),
    "gzip": gzip.compress(build_csv().encode()),
    "gzip with two members and padding": b"".join(
        [*map(gzip.compress, build_csv().encode().partition(b"\n")), bytes(512)]
    ),
    "zip from macOS": to_zip(
        {"out/": "", "out/a.csv": build_csv(), "__MACOSX/out/._a.csv": "\0", ".DS_Store": "\0"}
    ),
    "xlsx": build_workbook(Marks=[["Class list"], [], *([None, *row] for row in (NAMES, *ROWS))]),
    "xlsx with remarks": build_workbook(Remarks=[["Draft"]], Marks=[NAMES, *ROWS], Empty=[]),
    "Parquet": pd.DataFrame(ROWS, columns=NAMES).to_parquet(index=False),
    "Parquet in a delta encoding": pd.DataFrame(ROWS, columns=NAMES).to_parquet(
        index=False, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
}


@pytest.mark.parametrize("file_format", FILES_BY_FORMAT)
def test_read_table_gives_same_table_for_every_format(file_format):
    table = read_table(FILES_BY_FORMAT[file_format])
    assert (table.names, table.to_rows()) == (NAMES, ROWS)


def test_read_table_accepts_path_bytes_and_file_regardless_of_extension(tmp_path):
    (path := tmp_path / "table.xlsx").write_bytes(FILES_BY_FORMAT["gzip"])
    with path.open("rb") as file:
        assert [read_table(source).to_rows() for source in (path, str(path), file, file)] == [ROWS] * 4


@pytest.mark.parametrize("name", ["é", "Åsa", "Müller", "ß", "Šárka", "Nuñez–Peña", "€5", "Ægir Þór"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_read_table_detects_unicode_encoding_from_one_accent(name, encoding):
    assert read_table(f"id,name\n1,{name}\n".encode(encoding)).to_rows() == [["1", name]]


@pytest.mark.parametrize("cell", ["\u221292.53", "5 \u2013 7", "\u2264", "Ãƒ", "张"])
def test_read_table_never_decodes_valid_utf8_as_windows_1252(cell):
    assert read_table(f"Id,Price\n995,2113.16\n996,{cell}\n".encode()).get_cell(1, 1) == cell


def test_table_lines_are_file_line_numbers():
    table = read_table(b'Title\n\na,b\n1,"two\nlines"\n\n,\n  \n2,x\n')
    assert (table.to_rows(), table.lines) == ([["1", "two\nlines"], ["2", "x"]], [4, 9])


def test_read_table_preserves_workbook_strings_and_numbers():
    table = read_table(build_workbook(Marks=[["a", "b", "c"], ['"x", y\nz', 7, 0.25], ["7.0", True, 1e20]]))
    assert table.to_rows() == [['"x", y\nz', "7", "0.25"], ["7.0", "True", "1e+20"]]


def test_read_table_keeps_gradebook_extra_rows_and_duplicate_names():
    table = read_table(b"Student,ID,Quiz,Quiz\n    Points Possible,,10,5\nStudent 1,0042,,\n")
    assert table.names == ["Student", "ID", "Quiz", "Quiz"]
    assert table.to_rows() == [["Points Possible", "", "10", "5"], ["Student 1", "0042", "", ""]]


def test_read_table_skips_title_above_single_email_column():
    assert read_table(b"Class list\n\nemail\nstudent1@example.edu\n").names == ["email"]


def test_read_table_does_not_split_single_column_at_spaces():
    assert read_table(b"Full name\nStudent 1\nStudent 2\n").to_rows() == [["Student 1"], ["Student 2"]]


def test_normalise_name_ignores_case_spaces_and_punctuation():
    assert {normalise_name(name) for name in ("# Passenger Id", "passenger_id", "Passenger.ID")} == {
        "passengerid"
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{\n "cells": [', "notebook"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\x93NUMPY\x01\x00", "NumPy"),
        (b"ARROW1\0\0", "binary format"),
        (b"\x80\x04\x95", "pickle"),
        (b"a,b\n1,2\n\0\0\n", "line 3 has NUL"),
        (b"a,b\n1,0\n2,0,93\n3,1\n", "more values on line 3"),
        (b'a,b\n1,"x\n2,y\n3,z\n', "Line 2 opens a quote"),
        (FILES_BY_FORMAT["gzip"][:-12], "cut short"),
        (FILES_BY_FORMAT["Parquet"][:-12], "cut short"),
        (to_zip({"a.csv": "a", "b.csv": "b"}), "'a.csv' and 'b.csv'"),
        (build_workbook(A=[NAMES, *ROWS], B=[NAMES, *ROWS]), "sheets 'A' and 'B'"),
        (to_zip({"xl/workbook.xml": "<"}), "damaged"),
        (pd.DataFrame({"a": [[1]]}).to_parquet(), "lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_read_table_names_cause_of_unreadable_file(content, cause):
    with pytest.raises(InvalidFile, match=cause) as caught:
        read_table(content)
    assert [problem.code for problem in caught.value.problems] == ["unreadable"]


def test_read_numeric_column_parses_missing_values_and_returns_none_for_text():
    table = read_table(b"n;x;kind\n1;1.234,5;NA\n2;NA;None\n3;0,25;\n")
    assert read_numeric_column(table, 0).dtype == np.int64
    np.testing.assert_array_equal(read_numeric_column(table, 1), [1234.5, np.nan, 0.25])
    assert read_numeric_column(table, 2) is None


def test_read_numeric_column_rejects_ambiguous_comma():
    with pytest.raises(InvalidFile, match="decimals or for thousands"):
        read_numeric_column(read_table(b'id,x\n1,"1,234"\n2,5\n'), 1)


cell_strategy = st.text('ab1 ,;\t"\né', max_size=6).map(lambda cell: f"x{cell}x")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.tuples(cell_strategy, cell_strategy, cell_strategy), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
)
def test_read_table_round_trips_csv_module_output(rows, delimiter):
    table = read_table(build_csv(delimiter, "\r\n", [NAMES, *rows]).encode())
    assert (table.names, table.to_rows()) == (NAMES, [list(row) for row in rows])


def test_read_table_does_not_skip_short_first_data_row_as_title():
    content = b"a@example.edu\nb@example.edu,B\nc@example.edu,C\n"
    with pytest.raises(InvalidFile, match="more values on lines 2 and 3"):
        read_table(content, ReadHints(is_data_row=lambda row: "@" in row[0]))
