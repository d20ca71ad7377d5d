"""CSV rows keep their values and line numbers, however irregular the lines are."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlcore import AnswerKey, InvalidFile, InvalidSubmission
from mlcore.tables import ReadHints, read_table

HEADER = ["A", "B", "C"]
ROW_COUNT = 60_000
VALUES = ["1", "x y", "", " z ", '5"', '"a,b"', ' "c, d"', '   "e ""f"", "', ' ""', '"g\n \nA,B,C\n,\nh"']
row_strategy = st.lists(st.sampled_from(VALUES), min_size=1, max_size=3).map(",".join)
line_strategy = row_strategy | row_strategy.map("{},,".format) | st.sampled_from(["", "  ", " , ,", "A,B,C"])


def read_rows_with_csv_module(text):
    """Return the data rows of `text` by line number."""
    reader, rows, line = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True), {}, 1
    for cells in reader:
        if any(row := [cell.strip() for cell in [*cells, "", ""][:3]]) and row != HEADER:
            rows[line] = row
        line = reader.line_num + 1
    return rows


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(line_strategy, max_size=8), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_read_table_equals_csv_module_for_irregular_lines(lines, line_end, has_final_newline):
    text = line_end.join(["A,B,C", "1,2,3", *lines]) + line_end * has_final_newline
    table = read_table(text.encode(), ReadHints(names=frozenset("a")))
    assert dict(zip(table.lines, table.to_rows(), strict=True)) == read_rows_with_csv_module(text)


@pytest.mark.parametrize(
    ("content", "last_row"),
    [
        (b"id,y\n1,a\n2,b\n\x1a", ["2", "b"]),
        (b'id,y\n1,a\n2,"b', ["2", "b"]),
        (b'id y\n1 a\n   2   "b  c" \n', ["2", "b  c"]),
        (b"id x y\n1 a b\n2  c\n", ["2", "", "c"]),
        (b"# id y\n1 a\n# id y\n2 b\n", ["2", "b"]),
    ],
    ids=["DOS end of file", "cut inside quotes", "aligned", "empty between spaces", "appended by savetxt"],
)
def test_read_table_reads_irregular_last_row(content, last_row):
    assert read_table(content, ReadHints(names=frozenset({"id"}))).to_rows()[1:] == [last_row]


def test_read_table_never_splits_large_file_inside_quoted_cell():
    table = read_table(b"a,b\n" + b'5","x\n1,2\n3,4\ny"\n' * ROW_COUNT)
    assert table.to_rows() == [['5"', "x\n1,2\n3,4\ny"]] * ROW_COUNT


def test_read_table_rejects_quoted_value_longer_than_block():
    with pytest.raises(InvalidFile, match="very long value"):
        read_table(b"a,b\n" + b"1,2\n" * 50 + b'1,"' + (b"x" * 999 + b"\n") * 20_000 + b'"\n')


@pytest.fixture(scope="module")
def key():
    return AnswerKey.from_file(b"id,y\n" + b"".join(b"%d,0\n" % i for i in range(ROW_COUNT)), "mae")


def build_large_csv(last_row):
    return b"id,y\n" + b"".join(b"%d,2.00000000000000\n" % i for i in range(ROW_COUNT - 1)) + last_row


@pytest.mark.parametrize("last_row", [b"59999,2", b'"59999", 2\n\n', b"59999.0,2e+0\r\n", b"59999,2,,\n  "])
def test_score_reads_large_file_with_irregular_last_row(key, last_row):
    assert key.score(build_large_csv(last_row)).public == 2


@pytest.mark.parametrize("last_row", [b"59999,nan\n", b"59999,\n", b"70000,2\n", b"59999,2,5\n"])
def test_score_reports_line_number_in_large_file(key, last_row):
    with pytest.raises(InvalidSubmission, match="line 60001"):
        key.score(build_large_csv(last_row))
