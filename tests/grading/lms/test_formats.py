"""New grade files in the format of each LMS."""

import csv
import io
from dataclasses import replace
from decimal import Decimal

import openpyxl
import pytest

from grading import lms
from grading.lms import LmsStudent

FIRST = LmsStudent(
    "One, Student", "student1@example.edu", "00123", "stu1", "901", "Section 1", "Red", Decimal("87.50"), "B",
    feedback="Beat 3 of 4 baselines",
)  # fmt: skip
SECOND = LmsStudent("Student Twö", "student2@example.edu", "00124", "stu2", "902", excused=True)
THIRD = LmsStudent("Student Three", "student3@example.edu", "00125", "stu3", "903", points=Decimal(0))
STUDENTS = [FIRST, SECOND, THIRD]
LMS_FORMATS = ["canvas", "moodle", "brightspace", "blackboard"]


def write_file(format_name, students=STUDENTS, title="Robot surface"):
    return lms.write_grade_file(format_name, students, title, Decimal("1E+2"))


def write_lines(*args, **options):
    return write_file(*args, **options).content.decode().splitlines()


def write_rows(*args, **options):
    return list(csv.reader(io.StringIO(write_file(*args, **options).content.decode("utf-8-sig"), newline="")))


def test_canvas_file_has_all_ids_and_points_row():
    assert write_lines("canvas") == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Robot surface",
        "    Points Possible,,,,,100",
        '"One, Student",901,00123,stu1,Section 1,87.50',
        "Student Twö,902,00124,stu2,,EX",
        "Student Three,903,00125,stu3,,0",
    ]


@pytest.mark.parametrize(
    ("title", "expected"), [("Final Score sprint", "Final-Score sprint"), ("Robots (2027)", "Robots [2027]")]
)
def test_canvas_title_cannot_be_read_as_total_or_id(title, expected):
    assert write_rows("canvas", title=title)[0][-1] == expected


def test_moodle_file_has_email_points_and_feedback():
    assert write_lines("moodle") == [
        "Email address,Robot surface,Feedback: Robot surface",
        "student1@example.edu,87.50,Beat 3 of 4 baselines",
        "student2@example.edu,,",
        "student3@example.edu,0,",
    ]
    assert "Student Twö" in write_file("moodle").notes[-1]


def test_moodle_file_uses_most_common_identifier_without_blanks():
    students = [
        replace(FIRST, email=""),
        replace(SECOND, email=""),
        LmsStudent("Student Three", "s@example.edu"),
    ]
    assert [row[0] for row in write_rows("moodle", students)] == ["ID number", "00123", "00124"]
    assert write_file("moodle", students).unmatched == students[2:]


def test_brightspace_file_has_prefixed_ids_and_end_marker():
    assert write_lines("brightspace") == [
        "OrgDefinedId,Username,Robot surface Points Grade,End-of-Line Indicator",
        "#00123,#stu1,87.50,#",
        "#00124,#stu2,,#",
        "#00125,#stu3,0,#",
    ]


def test_blackboard_file_quotes_every_cell():
    assert write_lines("blackboard")[:2] == [
        '"Last Name","First Name","Username","Student ID","Last Access","Availability",'
        '"Robot surface [Total Pts: 100 Score]"',
        '"One","Student","stu1","00123","","Yes","87.50"',
    ]


@pytest.mark.parametrize("format_name", [*LMS_FORMATS, "csv"])
def test_write_grade_file_includes_students_with_only_email(format_name):
    students = [LmsStudent(email=f"student{n}@example.edu", points=Decimal(n)) for n in range(3)]
    grade_file = write_file(format_name, students)
    assert grade_file.unmatched == []
    assert all(
        student.email in line
        for student, line in zip(students, write_lines(format_name, students)[-3:], strict=True)
    )
    marks = lms.read_marks(
        grade_file.content, students, "Robot surface", lms.GradeFileOptions(maximum=Decimal(100))
    )
    assert marks.values == {0: 0, 1: 1, 2: 2}


@pytest.mark.parametrize("format_name", [*LMS_FORMATS, "csv"])
def test_write_grade_file_escapes_formulas_but_not_negative_numbers(format_name):
    student = LmsStudent(
        "=1+1 @x", "+a@example.edu", "-1+1", "@me", "=2", "=3", "=4", Decimal(-5), "=5", False, " =6"
    )
    cells = [cell for row in write_rows(format_name, [student], title="=7") for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == ["-5"]


def test_xlsx_file_has_text_ids_and_numeric_points():
    grade_file = write_file("xlsx", [replace(FIRST, name="=1+1"), SECOND])
    header, first, second = openpyxl.load_workbook(io.BytesIO(grade_file.content)).active.rows
    cells = {title.value: (cell.value, cell.data_type) for title, cell in zip(header, first, strict=True)}
    assert (cells["Name"], cells["Student number"]) == (("=1+1", "s"), ("00123", "s"))
    assert (cells["Points"], cells["Out of"]) == ((87.5, "n"), (100, "n"))
    assert [cell.value for cell in second[7:11]] == [None, 100, None, "yes"]


def test_only_plain_csv_has_byte_order_mark():
    formats_with_bom = [
        format_name
        for format_name in [*LMS_FORMATS, "csv"]
        if write_file(format_name).content.startswith(b"\xef\xbb\xbf")
    ]
    assert formats_with_bom == ["csv"]


@pytest.mark.parametrize("format_name", ["moodle", "brightspace"])
def test_write_grade_file_notes_points_above_maximum(format_name):
    assert "above the maximum" in write_file(format_name, [replace(FIRST, points=Decimal(105))]).notes[-1]


@pytest.mark.parametrize("format_name", lms.EXPORT_FORMATS)
def test_write_grade_file_accepts_empty_roster(format_name):
    assert write_file(format_name, []).content


@pytest.mark.parametrize("format_name", LMS_FORMATS)
def test_write_grade_file_omits_student_without_grade(format_name):
    students = [FIRST, replace(THIRD, points=None)]
    grade_file = write_file(format_name, students)
    assert len(write_rows(format_name, students)) == len(write_rows(format_name, students[:1]))
    assert grade_file.unmatched == students[1:]


@pytest.mark.parametrize("format_name", [*LMS_FORMATS, "csv"])
def test_write_grade_file_scales_to_given_maximum(format_name):
    grade_file = lms.write_grade_file(format_name, [FIRST], "Robot surface", Decimal(100), Decimal(20))
    assert b"17.50" in grade_file.content
    assert b"100" not in grade_file.content
