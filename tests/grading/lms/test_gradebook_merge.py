"""Merging grades into an export from an LMS."""

import csv
import io
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from competition.common.spreadsheets import build_xlsx
from grading import lms
from grading.lms import LmsStudent
from mlcore import InvalidFile

FIRST = LmsStudent("Student Öne", "student1@example.edu", "00123", "stu1", points=Decimal("87.50"))
SECOND = LmsStudent("Student Two", "student2@example.edu", "00124", "stu2", excused=True)
ABSENT = LmsStudent("Student Three", "student3@example.edu", "00125", "stu3", points=Decimal(0))
STUDENTS = [FIRST, SECOND, ABSENT]

# Templates, with {} for the first student's points and {ex} for the second's.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Essay (11),Robot surface (12),Current Score\r\n"
    ",,,,,Manual Posting,,\r\n"
    "    Points Possible,,,,,10.00,100.00,(read only)\r\n"
    '"Öne, Student",901,00123,stu1,A,-1.00,{},70.00\r\n'
    '"Two, Student",902,00124,stu2,A,,{ex},\r\n'
    '"Nine, Student",909,00999,stu9,A,,55.00,\r\n'
    '"Student, Test",999,,0123456789abcdef0123456789abcdef01234567,A,,,\r\n'
)
MOODLE = (
    '"First name",Surname,"ID number","Email address","Assignment: Robot surface (Real)",'
    '"Assignment: Robot surface (Percentage)","Last downloaded from this course"\n'
    "Student,Öne,00123,student1@example.edu,{},-,1798900000\n"
    "Student,Two,00124,student2@example.edu,,-,1798900000\n"
    "Student,Nine,00999,student9@example.edu,-,-,1798900000\n"
)
BRIGHTSPACE = (
    "OrgDefinedId,Username,Robot surface Points Grade <Numeric MaxPoints:100>,End-of-Line Indicator\r\n"
    "#00123,#stu1,{},#\r\n#00124,#stu2,,#\r\n#00999,#stu9,,#"
)
BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t"Availability"\t'
    '"Robot surface [Total Pts: 100 Score] |660463"\r\n'
    '"Öne"\t"Student"\t"stu1"\t"00123"\t"2027-01-01 10:00:00"\t"Yes"\t"{}"\r\n'
    '"Two"\t"Student"\t"stu2"\t"00124"\t""\t"Yes"\t""\r\n'
    '"Nine"\t"Student"\t"stu9"\t"00999"\t""\t"Yes"\t""\r\n'
)
GERMAN_MOODLE = (
    "E-Mail-Adresse,Aufgabe: Robot surface (Punkte),Aufgabe: Robot surface (Prozentsatz),Zuletzt geladen\n"
    "student1@example.edu,{},60.00 %,1798900000\nstudent2@example.edu,-,-,1798900000\n"
)
# The expected output for the templates above.
FILLED_CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Robot surface (12)\r\n"
    "    Points Possible,,,,,100.00\r\n"
    '"Öne, Student",901,00123,stu1,A,{}\r\n'
    '"Two, Student",902,00124,stu2,A,EX\r\n'
)
FILLED_BRIGHTSPACE = "".join(BRIGHTSPACE.splitlines(keepends=True)[:2])
FILLED_BLACKBOARD = "".join(BLACKBOARD.splitlines(keepends=True)[:2])


def fill_export(text, students=STUDENTS, title="Robot surface", out_of=100, **file_options):
    content = text if isinstance(text, bytes) else text.encode()
    return lms.merge_grades_into_export(
        content, students, title, Decimal(out_of), lms.GradeFileOptions(**file_options)
    )


def render_blank(template):
    return template.format("", ex="")


def get_filled_lines(*args, **options):
    return fill_export(*args, **options).content.decode().splitlines()


@pytest.mark.parametrize(
    ("template", "expected", "encoding", "extension"),
    [
        (CANVAS, FILLED_CANVAS, "utf-8-sig", "csv"),
        (CANVAS, FILLED_CANVAS, "cp1252", "csv"),
        (MOODLE, MOODLE, "utf-8", "csv"),
        (BRIGHTSPACE, FILLED_BRIGHTSPACE, "ascii", "csv"),
        (BLACKBOARD, FILLED_BLACKBOARD, "utf-16", "xls"),
        (BLACKBOARD.replace("\t", ","), FILLED_BLACKBOARD.replace("\t", ","), "utf-8-sig", "csv"),
    ],
    ids=range(6),
)
def test_fill_keeps_encoding_separator_and_quotes(template, expected, encoding, extension):
    filled = fill_export(render_blank(template).encode(encoding), maximum=Decimal(100))
    assert filled.content == expected.format("87.50").encode(encoding)
    assert (filled.extension, filled.unmatched) == (extension, [ABSENT])
    (unknown,) = filled.unknown
    assert "stu9" in unknown or "student9@" in unknown


@pytest.mark.parametrize(
    ("text", "expected_header"),
    [
        (
            "Student,ID,SIS User ID,SIS Login ID,Integration ID,Section,Notes,Essay (1),Robot surface (2)\n"
            "Points Possible,,,,,,,10,100\nStudent Öne,901,00123,stu1,x,A,old,3,\n",
            "Student,ID,SIS User ID,SIS Login ID,Integration ID,Section,Robot surface (2)",
        ),
        (
            "Username,Essay <Numérique PointsMax:10>,Robot surface <Numérique PointsMax:100>,Fin de ligne\n"
            "#stu1,3,,#\n",
            "Username,Robot surface <Numérique PointsMax:100>,Fin de ligne",
        ),
        (
            "Username,Zugriff,Robot surface [Total Pts: 100 Score] |2,Essay [Total Pts: 10 Score] |1\n"
            "stu1,x,,3\n",
            "Username,Zugriff,Robot surface [Total Pts: 100 Score] |2",
        ),
    ],
    ids=["canvas", "brightspace", "blackboard"],
)
def test_fill_returns_no_other_grade_column(text, expected_header):
    header, *_, row = get_filled_lines(text)
    assert header == expected_header
    assert row.count(",") == header.count(",")
    assert "87.50" in row


def test_fill_sends_no_cell_for_student_without_grade():
    students = [replace(FIRST, points=None), SECOND]
    filled = fill_export(CANVAS.format("60.00", ex=""), students)
    assert b"stu1" not in filled.content
    assert filled.unmatched == students[:1]
    moodle = MOODLE.format("60.00")
    assert fill_export(moodle, students, maximum=Decimal(100)).content.decode() == moodle


def test_fill_uses_decimal_mark_of_file():
    text = "Student;ID;SIS User ID;SIS Login ID;Section;Robot surface (12)\n  Puntos posibles;;;;;100,00\n"
    text += "Student Öne;901;00123;stu1;A;"
    assert fill_export(text).content.decode() == f"{text}87,50"


@pytest.mark.parametrize(
    "text",
    [
        render_blank(CANVAS).replace(",100.00,", ",20.00,"),
        render_blank(BRIGHTSPACE).replace(":100>", ":20>"),
        render_blank(BLACKBOARD).replace(": 100 ", ": 20 "),
        "Identifier,Email address,Status,Grade,Maximum Grade\n"
        "Participant 7,student1@example.edu,x,8.00,20.00\n",
        "Email,Total Score,Max Points,Status\nstudent1@example.edu,9.0,20.0,Graded\n",
        GERMAN_MOODLE.format("12.00"),
    ],
    ids=range(6),
)
def test_fill_scales_to_stated_maximum(text):
    filled = fill_export(text)
    assert b"17.50" in filled.content
    assert "The points were scaled from a maximum of 100 to 20." in filled.notes
    assert "one was added" not in str(filled.notes)


@pytest.mark.parametrize("title", ["Robot surface", "Digits"])
def test_fill_requires_maximum_for_moodle_export(title):
    with pytest.raises(InvalidFile, match="Enter the maximum"):
        fill_export(render_blank(MOODLE), title=title)
    assert b",17.50," in fill_export(render_blank(MOODLE), title=title, maximum=Decimal(20)).content


def test_fill_finds_points_column_under_translated_titles():
    assert fill_export(GERMAN_MOODLE.format("60.00")).content.decode() == GERMAN_MOODLE.format("87.50")
    unknown_language = GERMAN_MOODLE.replace("Punkte", "Tala").replace("Prozentsatz", "Hlutfall")
    assert fill_export(unknown_language.format("60.00")).content.decode() == unknown_language.format("87.50")


def test_fill_derives_no_maximum_from_coarse_percentages():
    with pytest.raises(InvalidFile, match="Enter the maximum"):
        fill_export(GERMAN_MOODLE.format("12").replace("60.00 %", "60 %"))


def test_fill_adds_column_with_canvas_maximum_or_before_brightspace_end_marker():
    rows = get_filled_lines(render_blank(CANVAS), title="Digits")
    assert [row.rpartition(",")[2] for row in rows] == ["Digits", "100", "87.50", "EX"]
    assert get_filled_lines(render_blank(BRIGHTSPACE), title="Digits", maximum=Decimal(100)) == [
        "OrgDefinedId,Username,Digits Points Grade,End-of-Line Indicator",
        "#00123,#stu1,87.50,#",
    ]


def test_fill_adds_points_column_in_place_of_brightspace_weighted_grade():
    text = render_blank(BRIGHTSPACE).replace(
        "Points Grade <Numeric MaxPoints:100", "Weighted Grade <Numeric MaxPoints:20"
    )
    assert get_filled_lines(text) == [
        "OrgDefinedId,Username,Robot surface Points Grade,End-of-Line Indicator",
        "#00123,#stu1,17.50,#",
    ]


@pytest.mark.parametrize("other", ["Robot surface report", "Robot surface presentation", "Grade"])
@pytest.mark.parametrize("cell", ["", "B+", "EX", "4"])
def test_fill_ignores_other_canvas_assignment(other, cell):
    text = CANVAS.format(cell, ex="").replace("Robot surface", other)
    assert get_filled_lines(text)[0].endswith("Section,Robot surface")
    chosen = fill_export(text, column=other)
    assert chosen.content.decode() == FILLED_CANVAS.format("87.50").replace("Robot surface", other)
    assert [change.old for change in chosen.preview.replaced] == [cell] * bool(cell)


def test_fill_ignores_similar_column_of_plain_table():
    text = "Email,Robot surface report\nstudent1@example.edu,\n"
    assert get_filled_lines(text)[1] == "student1@example.edu,,87.50"


@pytest.mark.parametrize("cell", ["EX", "B+"])
def test_fill_keeps_excusal_or_letter_in_column_that_was_not_chosen(cell):
    filled = fill_export(CANVAS.format(cell, ex=""))
    assert filled.content.decode() == FILLED_CANVAS.format(cell)
    assert f"{FIRST} has '{cell}'" in " ".join(filled.notes)


@pytest.mark.parametrize(
    ("name", "expected"), [("Robots final score",) * 2, ("Robots Final Score", "Robots Final-Score")]
)
def test_fill_accepts_canvas_assignment_named_like_total(name, expected):
    text = render_blank(CANVAS).replace("Robot surface", name)
    for filled in (fill_export(text, title=name), fill_export(text, column=name)):
        assert filled.content.decode() == FILLED_CANVAS.format("87.50").replace("Robot surface", expected)


@pytest.mark.parametrize("column", ["Essay (11)", "essay", "6"])
def test_fill_uses_chosen_column(column):
    filled = fill_export(
        render_blank(CANVAS), out_of=10, students=[replace(FIRST, points=Decimal(7))], column=column
    )
    assert filled.content.decode().splitlines()[1:] == [
        "    Points Possible,,,,,10.00",
        '"Öne, Student",901,00123,stu1,A,7',
    ]
    assert "This replaces 1 existing grade." in filled.notes
    change = lms.CellChange(str(FIRST), "-1.00", "7")
    assert filled.preview == lms.GradeFilePreview("Essay (11)", 10, [change], [change])


def test_fill_requires_choice_between_columns_with_same_name():
    text = render_blank(CANVAS).replace("Essay", "Robot surface")
    with pytest.raises(InvalidFile, match=r"'Robot surface \(11\)' and 'Robot surface \(12\)'"):
        fill_export(text)
    assert fill_export(text, column="Robot surface (12)").content.decode() == FILLED_CANVAS.format("87.50")


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (render_blank(CANVAS), "SIS User ID", "cannot hold points"),
        (render_blank(CANVAS), "Current Score", "cannot hold points"),
        (render_blank(CANVAS).replace("Current Score", "Aktuelle Punktzahl"), "8", "cannot hold points"),
        (GERMAN_MOODLE.format("60.00"), "3", "cannot hold points"),
        (render_blank(CANVAS), "Exam", "no single column 'Exam'"),
        ("Email,Grade\nother@example.edu,\n", "", "Nobody in the file is on the roster"),
        ("Id,Label\n1,cat\n2,dog\n", "", "No column has the students' email addresses"),
        ("", "", "empty"),
    ],
)
def test_fill_rejects_unusable_file_or_column(text, column, message):
    with pytest.raises(InvalidFile, match=message):
        fill_export(text, column=column)


def test_fill_matches_email_to_canvas_login_with_note():
    students = [LmsStudent(email="stu1@example.edu", points=Decimal("87.50"))]
    filled = fill_export(render_blank(CANVAS), students)
    assert filled.content.decode().splitlines() == FILLED_CANVAS.format("87.50").splitlines()[:3]
    assert "Matched 1 student by a similar id: stu1@example.edu." in filled.notes


def test_fill_does_not_match_duplicate_names():
    students = [
        FIRST,
        LmsStudent("Student Nine", "a@example.edu"),
        LmsStudent("Student Nine", "b@example.edu"),
    ]
    assert fill_export(render_blank(CANVAS), students).unmatched == students[1:]


def test_fill_converts_workbook_to_csv_and_escapes_formulas():
    rows = [["Name", "Email", "Quiz", "Robot surface"], ["=1+1 Öne", "student1@example.edu", "-", ""]]
    filled = fill_export(build_xlsx(rows))
    assert filled.content.decode().splitlines()[1] == "'=1+1 Öne,student1@example.edu,-,87.50"


@pytest.mark.parametrize("text", ["student1@example.edu\n", "Email address\nstudent1@example.edu\n"])
def test_fill_adds_column_to_single_column_file(text):
    assert fill_export(text).content.decode().splitlines()[1] == "student1@example.edu,87.50"


def test_fill_handles_line_break_in_cell():
    text = (
        'Email,Notes,Grade\nstudent9@example.edu,"a\rb",\nstudent2@example.edu,,\nstudent1@example.edu,,{}\n'
    )
    assert fill_export(text.format("")).content.decode() == text.format("87.50")


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    remarks=st.lists(st.text(' ,;\t"\nxé=', max_size=6), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_fill_changes_only_target_cells(remarks, separator, quoting, ending):
    students = [LmsStudent(email=f"s{n}@example.edu", points=Decimal(n)) for n in range(len(remarks))]

    def build_file(points):
        output = io.StringIO()
        writer = csv.writer(output, delimiter=separator, quoting=quoting, lineterminator=ending)
        writer.writerow(["Email", "Remark", "", "Robot surface", "More"])
        writer.writerows(
            [student.email, f"a{remark}", "", points(student), "z"]
            for student, remark in zip(students, remarks, strict=True)
        )
        return output.getvalue().encode()

    assert fill_export(build_file(lambda student: ""), students).content == build_file(
        lambda student: student.points
    )


@pytest.mark.parametrize(
    ("column", "title", "expected"),
    [
        ("Robots [Total Pts: 1,000 Score] |2", "Robots", "875.00"),
        ("Robots (out of 1,000)", "Robots", "875.00"),
        ("Robots (2027)", "Robots", "87.50"),
        ("Homework (3)", "Homework (3)", "87.50"),
    ],
)
def test_fill_scales_only_to_a_maximum_in_the_title(column, title, expected):
    export = lms.merge_grades_into_export(
        f'Username,"{column}"\nstu1,\n'.encode(), [FIRST], title, Decimal(100)
    )
    assert export.preview.samples[0].new == expected
