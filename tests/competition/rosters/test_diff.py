"""Parsing and matching each kind of roster file, without a database."""

import csv
import io
import subprocess
import sys
from dataclasses import astuple, replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from competition.common.spreadsheets import build_csv, build_xlsx, escape_formula, unescape_formula
from competition.models import Enrolment
from competition.rosters.diff import EnrolledPerson, compute_roster_diff
from competition.rosters.groups import list_group_choices
from competition.rosters.rows import PERSON_FIELDS, ROSTER_EXPORT_TITLES, RosterPerson
from competition.rosters.sheet import read_roster_sheet
from competition.rosters.validation import MAX_FIELD_LENGTHS
from mlcore import InvalidFile

EMAIL = "student1@example.edu"
STUDENT = RosterPerson("Student Öne", EMAIL, "00123")
CANVAS_STUDENT = RosterPerson("Öne, Student", "", "00123", "stu1", "901", "Section 1")
CANVAS_TEST_STUDENT_CELLS = "999,,0123456789abcdef0123456789abcdef01234567,Section 1"

ROSTER_FILES = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1),Final Score\n,,,,,Manual Posting,\n"
        '    Points Possible,,,,,10.00,(read only)\n"Öne, Student",901,00123,stu1,Section 1,,\n'
        f'"Student, Test",{CANVAS_TEST_STUDENT_CELLS},,\n',
        CANVAS_STUDENT,
    ),
    "canvas in another language": (
        "Studerende;ID;SIS bruger-ID;SIS login-ID;Sektion;Quiz (1)\n    Mulige point;;;;;10,00\n"
        f"Öne, Student;901;00123;stu1;Section 1;7,50\n"
        f"Studerende, Test;{CANVAS_TEST_STUDENT_CELLS.replace(',', ';')};\n",
        CANVAS_STUDENT,
    ),
    "canvas with its columns moved": (
        'Section,SIS Login ID,SIS User ID,ID,Student\nSection 1,stu1,00123,901,"Öne, Student"\n',
        CANVAS_STUDENT,
    ),
    "canvas with two columns of names": (
        "LastName,FirstName,ID,SIS User ID,SIS Login ID,Section\nÖne,Student,901,00123,stu1,Section 1\n",
        replace(CANVAS_STUDENT, name="Student Öne"),
    ),
    "canvas with addresses as logins": (
        f"Student,ID,SIS Login ID,Section\nStudent Öne,901,{EMAIL},A\n",
        RosterPerson("Student Öne", EMAIL, "", EMAIL, "901", "A"),
    ),
    "canvas groups": (
        "name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id\n"
        '"Öne, Student",901,00123,stu1,Section 1,Red,55,\n',
        replace(CANVAS_STUDENT, group="Red"),
    ),
    "moodle": (
        '"First name",Surname,"ID number",Institution,Department,"Email address"\n'
        f"Student,Öne,00123,,,{EMAIL}\n",
        STUDENT,
    ),
    "moodle in German": (
        f"Vorname;Nachname;ID-Nummer;E-Mail-Adresse;Gruppen\nStudent;Öne;00123;{EMAIL};Red\n",
        replace(STUDENT, group="Red"),
    ),
    "moodle in French": (
        f"Prénom,Nom,Numéro d’identification,Adresse de courriel\nStudent,Öne,00123,{EMAIL}\n",
        STUDENT,
    ),
    "moodle in Finnish": (
        f"Etunimi,Sukunimi,Tunnistenumero,Sähköpostiosoite\nStudent,Öne,00123,{EMAIL}\n",
        STUDENT,
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator\n"
        f"#00123,#stu1,Öne,Student,{EMAIL},#\n#Demo.Student,#Demo.Student,Student,Demo,,#\n",
        replace(STUDENT, username="stu1"),
    ),
    "blackboard": (
        '"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Last Access"\t"Availability"\r\n'
        '"Öne"\t"Student"\t"stu1"\t"00123"\t""\t"Yes"\r\n"Two"\t"Student"\t"stu2"\t"00124"\t""\t"No"\r\n'
        '"T_PreviewUser"\t"T"\t"t_previewuser"\t""\t""\t"Yes"\r\n',
        replace(STUDENT, email="", username="stu1"),
    ),
    "blackboard groups": (
        "Group Code,User Name,Student Id,First Name,Last Name\nRed,stu1,00123,Student,Öne\n",
        replace(STUDENT, email="", username="stu1", group="Red"),
    ),
    "a title, gaps and a total": (
        "Class list, spring\n\nVorname,Name,Matrikelnummer,Mail\n\n"
        f"Student,Öne,'00123, {EMAIL.upper()} \n,,Total,\n",
        STUDENT,
    ),
    "row numbers as ids": (f"id,name,email\n1,Student Öne,{EMAIL}\n", replace(STUDENT, student_number="")),
    "addresses under an unknown title": (
        f"Jméno,Kontakt\nStudent Öne,{EMAIL}\n",
        RosterPerson(email=EMAIL),
    ),
    "addresses under 'Student'": (f"Student,Team\n{EMAIL},Red\n", RosterPerson(email=EMAIL, group="Red")),
    "no header": (f"Student Öne,{EMAIL},Student\n", replace(STUDENT, student_number="")),
    "a name with its address": (f"Student Öne <{EMAIL}>\n", replace(STUDENT, student_number="")),
    "one column under a title": ("Class list\nStudent number\n00123\n", RosterPerson(student_number="00123")),
    "numbers alone": ("00123\n", RosterPerson(student_number="00123")),
    "teachers among the students": (
        f"Email,Role\n{EMAIL},Student\nteacher@example.edu,Non-editing teacher\n",
        RosterPerson(email=EMAIL),
    ),
    "a row for each section": (
        f"Email,Section\n{EMAIL},B\n{EMAIL},A\n",
        RosterPerson(email=EMAIL, section="A, B"),
    ),
}


def compute_diff(content, enrolled_people=()):
    content = content.encode() if isinstance(content, str) else content
    return compute_roster_diff(
        read_roster_sheet(content),
        [EnrolledPerson(index, person) for index, person in enumerate(enrolled_people)],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", ROSTER_FILES)
def test_diff_parses_each_file_format(kind, encoding):
    text, person = ROSTER_FILES[kind]
    assert compute_diff(text.encode(encoding)).added == [person]


def test_diff_parses_excel_workbook_and_csv():
    rows = [["Name", "Email", "Student number"], astuple(STUDENT)[:3]]
    assert compute_diff(build_xlsx(rows)).added == [STUDENT]
    text = "\r\n".join(map(";".join, rows))
    assert compute_diff(text.encode("cp1252")).added == [STUDENT]


def test_diff_parses_email_recipient_list():
    added = compute_diff(f"Student Öne <{EMAIL}>; student2@example.edu").added
    assert added == [RosterPerson("Student Öne", EMAIL), RosterPerson(email="student2@example.edu")]


def test_diff_lists_skipped_rows_with_reasons():
    skipped = compute_diff(f"Name,Email,Status\nA,{EMAIL},\nB,,\nC,c@example.edu,Withdrawn\n").skipped
    assert list(map(astuple, skipped)) == [
        (3, "B", "has no email, student number or username"),
        (4, "C", "has the status 'Withdrawn'"),
    ]


def test_diff_reports_all_problems_together():
    text = (
        "Email,Student number,Group\na@example.edu,1001,Red\nb.example.edu,1002,\nc@example.edu,1.23E+11,\n"
        f"d@example.edu,1001,\na@example.edu,,Blue\ne@example.edu,,{'x' * 201}\n"
    )
    with pytest.raises(InvalidFile) as error:
        compute_diff(text)
    assert [problem.message.partition("'")[0] for problem in error.value.problems] == [
        "Line 3: ",
        "Line 4: a spreadsheet has rounded the id to ",
        "Lines 2 and 5 both have ",
        "Lines 2 and 6 both have ",
        "Line 7: ",
    ]


def test_max_field_lengths_equal_enrolment_model():
    assert {name: Enrolment._meta.get_field(name).max_length for name in PERSON_FIELDS} == MAX_FIELD_LENGTHS


def test_diff_treats_numbers_that_differ_by_zeros_as_two_students():
    assert len(compute_diff("Student number\n007\n7\n").added) == 2
    assert compute_diff("Student number\n007\n7\n", [RosterPerson(student_number="007")]).added == [
        RosterPerson(student_number="7")
    ]


@pytest.mark.parametrize(
    "text",
    [f"Email,Student number\n{EMAIL},123.0\n", "Student number\n123\n", 'Name,ID\n"Öne, Student",123\n'],
)
def test_diff_ignores_lost_leading_zeros(text):
    diff = compute_diff(text, [STUDENT])
    assert (bool(diff), diff.unchanged) == (False, 1)


@pytest.mark.parametrize(
    ("known_person", "expected_basis"),
    [
        (RosterPerson(email="stu1@example.edu"), "a similar id"),
        (RosterPerson("student one", EMAIL), "the name"),
    ],
)
def test_diff_adds_new_identifiers_to_inferred_match(known_person, expected_basis):
    (update,) = compute_diff(ROSTER_FILES["canvas"][0], [known_person]).changed
    assert (update.person.email, update.person.lms_id, update.inferred_from) == (
        known_person.email,
        "901",
        expected_basis,
    )


@pytest.mark.parametrize(
    "enrolled_people",
    [
        [replace(STUDENT, student_number="00999")],
        [RosterPerson("Student Öne", EMAIL), RosterPerson("Student Öne", "other@example.edu")],
        [RosterPerson("Somebody Else", "stu1@example.edu")],
    ],
)
def test_diff_does_not_infer_ambiguous_match(enrolled_people):
    assert compute_diff(ROSTER_FILES["canvas"][0], enrolled_people).added == [CANVAS_STUDENT]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("X,two@example.edu,00123", "Line 2, X .*, matches both Student Öne"),
        ("Somebody Else,new@example.edu,00123", "has a different name and email"),
        (f",{EMAIL},\n,,00123", "Lines 2 and 3 are both Student Öne"),
    ],
)
def test_diff_rejects_row_that_conflicts_with_another_student(rows, message):
    with pytest.raises(InvalidFile, match=message):
        compute_diff(f"Name,Email,Student number\n{rows}\n", [STUDENT, RosterPerson(email="two@example.edu")])


def test_diff_normalises_group_letter_case():
    diff = compute_diff(
        "Email,Team\na@example.edu,RED\nb@example.edu,Blue\nc@example.edu,blue\n",
        [replace(STUDENT, group="Red")],
    )
    assert [person.group for person in diff.added] == ["Red", "Blue", "Blue"]


@pytest.mark.parametrize(
    "text", ["Email\n" + "a@example.edu\n" * 20_001, "Email" + ",x" * 1_000], ids=["long", "wide"]
)
def test_diff_rejects_too_many_rows_or_columns(text):
    with pytest.raises(InvalidFile, match="which is the limit"):
        compute_diff(text)


CELL_TEXTS = st.text("aÖ0 ,;\t\n\"'=+-@#.<\u200b", max_size=6)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(CELL_TEXTS, CELL_TEXTS, CELL_TEXTS, CELL_TEXTS), min_size=1, max_size=4))
def test_diff_is_empty_for_same_file_and_for_export(rows):
    output = io.StringIO()
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows(
        [["Email", "Name", "Student number", "Section", "Group"]]
        + [
            [f"s{index}@example.edu", name, f"{number}x{index}", *rest]
            for index, (name, number, *rest) in enumerate(rows)
        ]
    )
    # A file with several groups in one cell is rejected until `team_groups` is given.
    assume(not list_group_choices(read_roster_sheet(output.getvalue().encode())))
    roster = compute_diff(output.getvalue()).added
    exported = build_csv([ROSTER_EXPORT_TITLES, *map(astuple, roster)])
    assert (
        compute_diff(output.getvalue(), roster).unchanged
        == compute_diff(exported, roster).unchanged
        == len(rows)
    )


@settings(derandomize=True)
@given(st.text("'=+-@ \ta", max_size=5))
def test_formula_escaping_is_reversible(text):
    assert not escape_formula(text).lstrip(" ").startswith(("=", "+", "-", "@"))
    assert unescape_formula(escape_formula(text)) == text


def test_lms_package_imports_without_django():
    script = "import sys, grading.lms; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
