"""A workbook's cells are read as the text that a spreadsheet would save as CSV."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter

from mlcore import AnswerKey, InvalidSubmission
from mlcore.tables import read_table

SHEET_PATH = "xl/worksheets/sheet1.xml"


def write_with_xlsxwriter(rows, *, get_format=lambda value: None, **options):
    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": not options, **options}) as workbook:
        sheet = workbook.add_worksheet()
        for line, row in enumerate(rows):
            for column, value in enumerate(row):
                number_format = get_format(value)
                sheet.write(
                    line, column, value, number_format and workbook.add_format({"num_format": number_format})
                )
    return buffer.getvalue()


def write_with_openpyxl(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def edit_member(content, edit, member_path=SHEET_PATH):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old_archive,
        zipfile.ZipFile(buffer := io.BytesIO(), "w") as new_archive,
    ):
        for name in old_archive.namelist():
            new_archive.writestr(
                name, edit(old_archive.read(name)) if name == member_path else old_archive.read(name)
            )
    return buffer.getvalue()


VALUES_BY_TEXT = {
    "7": 7,
    "-0.1234567890123456": -0.1234567890123456,
    "1.5e-12": 1.5e-12,
    "1e+20": 1e20,
    "True": True,
    "007": "007",
    'a<b>&"c", é张': 'a<b>&"c", é张',
    "x": " x ",
    ";": ";",
    "": None,
}


@pytest.mark.parametrize(
    "write",
    [
        write_with_xlsxwriter,
        write_with_openpyxl,
        lambda rows: write_with_xlsxwriter(rows, constant_memory=True),
    ],
    ids=["shared strings", "openpyxl", "inline strings"],
)
def test_read_table_preserves_each_value_of_mixed_column(write):
    table = read_table(write([["id", "y"], *enumerate(VALUES_BY_TEXT.values())]))
    assert [text for _, text in table.to_rows()] == list(VALUES_BY_TEXT)


def test_read_table_formats_dates_as_iso():
    formats = {46391: 14, 46391.5: 22, 46392: "d.m.yy;@", 46393.25: r"yyyy\-mm\-dd\ h:mm", 46394: "0.00"}
    table = read_table(write_with_xlsxwriter([["day"], *zip(formats)], get_format=formats.get))
    expected = ["2027-01-04", "2027-01-04 12:00:00", "2027-01-05", "2027-01-06 06:00:00", "46394"]
    assert [text for (text,) in table.to_rows()] == expected


ROWS = [["id", "y"], *([i, 0.5**i] for i in range(1, 4))]


@pytest.mark.parametrize(
    ("content", "last_value"),
    [
        (write_with_openpyxl([*ROWS, [150, datetime.timedelta(hours=30)]]), "1 day, 6:00:00"),
        (write_with_openpyxl([*ROWS, [150, datetime.time(9, 30)]]), "09:30:00"),
        (
            write_with_openpyxl([*ROWS, [150, datetime.datetime.fromisoformat("2027-01-04T09:30:00.5")]]),
            "2027-01-04 09:30:00.500000",
        ),
        (
            write_with_xlsxwriter([["id", "y"], [1, 44929]], get_format={44929: "d/m/y"}.get, date_1904=True),
            "2027-01-04",
        ),
        (write_with_xlsxwriter([*ROWS, [150, "a\rb"]]), "a\rb"),
        (
            edit_member(
                write_with_openpyxl(ROWS[:3]),
                lambda xml: xml.replace(
                    b"</sheetData>", b'<!--<row r="9"><c r="B9"><v>9</v></c></row>--></sheetData>'
                ),
            ),
            "0.25",
        ),
        (
            edit_member(
                write_with_xlsxwriter(ROWS), lambda xml: re.sub(rb'(r="B(\d+)">)', rb"\1<f>A\2*2</f>", xml)
            ),
            "0.125",
        ),
    ],
    ids=[
        "a duration",
        "a time of day",
        "half a second",
        "days since 1904",
        "a control character",
        "a comment",
        "a formula",
    ],
)
def test_read_table_reads_special_cell(content, last_value):
    assert read_table(content).to_rows()[-1][1] == last_value


def test_read_table_skips_hidden_sheet():
    workbook = openpyxl.load_workbook(io.BytesIO(write_with_openpyxl(ROWS)))
    workbook.copy_worksheet(workbook.active).sheet_state = "hidden"
    workbook.save(buffer := io.BytesIO())
    assert read_table(buffer.getvalue()).to_rows() == [["1", "0.5"], ["2", "0.25"], ["3", "0.125"]]


def test_score_reads_workbook_and_reports_row_numbers():
    key = AnswerKey.from_file(b"id,y\n1,0\n2,0\n", "mae")
    assert key.score(write_with_xlsxwriter([["ID", "Guess"], [2, 0.1], [1, "0.3"]])).public == pytest.approx(
        0.2
    )
    with pytest.raises(InvalidSubmission, match=r"'1.5' \(line 5\)"):
        key.score(write_with_xlsxwriter([["Run 3"], ["id", "y"], [2, 0.1], [], [1.5, 0.3]]))


def test_table_lines_are_row_numbers_despite_multi_line_cells():
    header = ["id", 'my\n"guess"']
    table = read_table(write_with_openpyxl([[], header, [1, "a\n\nb"], [], header, [2, "c"]]))
    assert (table.to_rows(), table.lines) == ([["1", "a\n\nb"], ["2", "c"]], [3, 6])
