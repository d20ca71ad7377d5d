"""Reading marks from spreadsheets and LMS exports."""

from decimal import Decimal

import pytest

from competition.common.spreadsheets import build_xlsx
from grading import lms
from grading.lms import LmsStudent
from mlcore import InvalidFile

STUDENTS = [
    LmsStudent("Student One", "student1@example.edu", "001234", "stu1"),
    LmsStudent("Student Two", "student2@example.edu", "001235", "stu2"),
    LmsStudent("Student Three", "student3@example.edu", "001236", "stu3"),
]


WORKSHEET = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,Feedback comments\n"
    "Participant 7,Student One,student1@example.edu,Submitted for grading,{},10.00,Yes,\n"
    "Participant 9,Student Two,student2@example.edu,No submission,,10.00,Yes,\n"
)
GERMAN_WORKSHEET = (
    "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung\n"
    'Teilnehmer/in7,Student One,student1@example.edu,Zur Bewertung abgegeben,"{}","10,00"\n'
)
MOODLE = (
    "Email address,Assignment: Exam (Real),Assignment: Essay (Real),Course total (Real),"
    "Last downloaded from this course\nstudent1@example.edu,{},3.00,3.00,1798900000\n"
)


def read_file(text, column="", title="Exam", **file_options):
    content = text if isinstance(text, bytes) else text.encode()
    return lms.read_marks(content, STUDENTS, title, lms.GradeFileOptions(column, **file_options))


def get_problem_code(*args, **options):
    with pytest.raises(InvalidFile) as raised:
        read_file(*args, **options)
    return raised.value.problems[0].code


@pytest.mark.parametrize(
    "text",
    [
        "email,exam\nstudent2@example.edu,7\nSTUDENT1@example.edu,12.3\nstudent3@example.edu,-\n",
        "student1@example.edu,12.3\nstudent2@example.edu,7\n",
        "001234,12.3\n001235,7\n",
        "Exam results\n\nMatrikelnummer;Punkte\n1234;12,3\n1235;7\n1236;\n\nAverage;9,65\n",
        "Kód,Body\n001234,12.3\n001235,7\n",
        ",Username,Exam\n0,stu1,12.299999999999999\n1,stu2,7.0\n2,stu3,NaN\n",
        'Name,Exam\n"One, Student",12.3\nstudent two,7\n',
        "Student,ID,SIS User ID,SIS Login ID,Section,Exam (5),Final Score\n"
        "  Points Possible,,,,,20,(read only)\n"
        "Student One,1,001234,stu1,A,12.30,61\nStudent Two,2,001235,stu2,A,7,35\n"
        "Student Three,3,001236,,A,EX,\n",
        build_xlsx([["Student number", "Exam"], [1234, 12.3], [1235, 7]]),
    ],
    ids=range(9),
)
def test_read_marks_accepts_common_layouts(text):
    marks = read_file(text)
    assert (marks.values, marks.unknown) == ({0: Decimal("12.3"), 1: Decimal(7)}, [])


def test_read_marks_requires_choice_among_several_columns():
    text = "email,Exercises,Exam,Remark\nstudent1@example.edu,5,0,ill\nother@example.edu,1,oops,\n"
    with pytest.raises(InvalidFile, match="'Exercises', 'Exam' and 'Remark'"):
        read_file(text, title="Report")
    expected = lms.ParsedMarks({0: Decimal(0)}, ["other@example.edu"], "Exam", None)
    assert read_file(text, "exam", title="Report") == read_file(text) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("stu1,5\nstu2,seven\nstu3,inf\n", r"'seven' \(line 3\) and 'inf' \(line 4\)"),
        ("stu1,5\nstu2,1e30\n", "not marks"),
        ('stu1,"1,234"\n', "decimals or for thousands"),
        ("stu1,5\nstu1,6\n", "Lines 2 and 3 give Student One"),
        ("stu1,\n", "'exam' has no marks"),
    ],
)
def test_read_marks_rejects_invalid_or_conflicting_values(rows, message):
    with pytest.raises(InvalidFile, match=message):
        read_file(f"username,exam\n{rows}")


def test_read_marks_skips_row_that_matches_two_students():
    marks = read_file("username,email,exam\nstu1,student2@example.edu,5\nstu3,,6\n")
    assert (marks.values, marks.unknown) == ({2: 6}, ["student2@example.edu"])
    assert "matches both" in marks.notes[0]


def test_read_marks_accepts_item_name_without_lms_suffix():
    titles = "Quiz Points Grade <Numeric MaxPoints:5>,Exam Points Grade <Numeric MaxPoints:60>"
    marks = read_file(f"Username,{titles},End-of-Line Indicator\n#stu1,4,41,#\n", "exam")
    assert (marks.values, marks.out_of) == ({0: 41}, 60)


def test_read_marks_accepts_empty_chosen_column():
    assert read_file("username,exam\nstu1,\n", "exam").values == {}


@pytest.mark.parametrize(
    ("text", "title", "code"),
    [
        (WORKSHEET.format(""), "Exam", "no_marks"),
        (GERMAN_WORKSHEET.format(""), "Exam", "no_marks"),
        (MOODLE.format("-"), "Exam", "no_marks"),
        (MOODLE.format("-"), "Report", "ambiguous_columns"),
        ("Email,Seat,Exam\nstudent1@example.edu,12,45/50\n", "Exam", "not_a_number"),
        ("Email,Seat,Exam\nstudent1@example.edu,12,45/50\n", "Report", "ambiguous_columns"),
        ("Email,Seat,Points\nstudent1@example.edu,12,\n", "Exam", "ambiguous_columns"),
        ("Email,Seat,Max Points,Essay\nstudent1@example.edu,12,50,40\n", "Exam", "ambiguous_columns"),
        ("Email,Seat\nstudent1@example.edu,12\n", "Exam", "ambiguous_columns"),
        ("#,Email\n1,student1@example.edu\n", "Exam", "ambiguous_columns"),
        ("Email,Exam 1\nstudent1@example.edu,12\n", "Exam 2", "ambiguous_columns"),
        ("student1@example.edu,12,B\nstudent2@example.edu,3,A\n", "Exam", "ambiguous_columns"),
        ("Email,Max Points\nstudent1@example.edu,50\n", "Exam", "no_marks"),
    ],
)
def test_read_marks_rejects_uncertain_column(text, title, code):
    assert get_problem_code(text, title=title) == code


@pytest.mark.parametrize(
    "header", ["Points,Comment", "Exam score,Comment", "Exam,Points", "Punkte,Bemerkung"]
)
def test_read_marks_takes_sole_numeric_column_with_generic_title(header):
    assert read_file(f"Email,{header}\nstudent1@example.edu,8,good\n", title="Final exam").values == {0: 8}


@pytest.mark.parametrize(
    "text",
    [
        WORKSHEET.format("8.00"),
        GERMAN_WORKSHEET.format("8,00"),
        GERMAN_WORKSHEET.format("8,00").replace("Bewertung,Bestwertung", "Ocena końcowa,Najwyższa ocena"),
        "Name,Email,Total Score,Max Points,View Count\nStudent One,student1@example.edu,8.0,10.0,3\n",
        "Email,Quiz,Quiz - Max Points,Exam,Exam - Max Points\nstudent1@example.edu,4,5,8,10\n",
        "Grade,Email,Attempt,Maximum Grade\n8.00,student1@example.edu,2,10.00\n",
        "Email,Out of,Exam\nstudent1@example.edu,10,8\n",
        "Email,Exam\nPoints Possible,10\nstudent1@example.edu,8\n",
        "Email,Exam (out of 10)\nstudent1@example.edu,8\n",
        "Email,Exam [10 pts]\nstudent1@example.edu,8\n",
        "Email,Grade/10.00\nstudent1@example.edu,8\n",
        "Email,Test: Exam (Punkte),Test: Exam (Prozentsatz)\nstudent1@example.edu,8.00,80.00 %\n",
        "Username,Exam Points Grade <Numeric MaxPoints:10>,"
        "Exam Weighted Grade <Numeric MaxPoints:10 Weight:5>,End-of-Line Indicator\n#stu1,8,4,#\n",
        "Student,ID,SIS Login ID,Section,Exam final score (5),Final Score\n"
        "Points Possible,,,,10,(read only)\nStudent One,1,stu1,A,8,80\n",
    ],
    ids=range(14),
)
def test_read_marks_finds_stated_maximum(text):
    marks = read_file(text)
    assert (marks.values, marks.out_of) == ({0: 8}, 10)


@pytest.mark.parametrize(
    ("title", "maximum"), [("Exam (%)", 100), ("Exam (20%)", None), ("Exam 2026/27", None)]
)
def test_read_marks_takes_no_weight_or_year_for_maximum(title, maximum):
    assert read_file(f"Email,{title}\nstudent1@example.edu,8\n", title).out_of == maximum


def test_read_marks_takes_sole_lms_item_only_if_its_name_is_related():
    export = (
        "Student,ID,SIS User ID,SIS Login ID,Section,{} (7)\nPoints Possible,,,,,10\nOne,1,001234,stu1,A,8\n"
    )
    assert get_problem_code(export.format("Attendance")) == "ambiguous_columns"
    assert read_file(export.format("Final exam")).values == {0: 8}


def test_read_marks_requires_maximum_that_lms_export_omits():
    assert get_problem_code(MOODLE.format("8.00")) == "maximum_required"
    assert read_file(MOODLE.format("8.00"), maximum=Decimal(20)).out_of == 20


def test_read_marks_rejects_maximum_that_contradicts_lms_export():
    assert get_problem_code(WORKSHEET.format("8.00"), maximum=Decimal(50)) == "other_scale"


def test_read_marks_rejects_chosen_column_of_maxima():
    assert get_problem_code(WORKSHEET.format(""), "Maximum Grade") == "unknown_column"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("moodle-worksheet-unmarked", "no_marks"),
        ("moodle-worksheet-german", "no_marks"),
        ("marks-beside-seat-numbers", "not_a_number"),
        ("moodle-worksheet-out-of-10", (8, 10)),
        ("gradescope-out-of-10", (9, 10)),
        ("moodle-grades-german", (60, 100)),
    ],
)
def test_read_marks_handles_real_exports(real_data, name, expected):
    content = (real_data / "failing-inputs" / f"{name}.csv").read_bytes()
    title = "Robots" if name == "moodle-grades-german" else "Exam"
    try:
        marks = lms.read_marks(content, [LmsStudent(email="ada@example.edu")], title)
        result = (marks.values[0], marks.out_of)
    except InvalidFile as error:
        result = error.problems[0].code
    assert result == expected
