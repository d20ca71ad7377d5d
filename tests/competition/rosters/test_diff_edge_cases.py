"""Roster files that are easy to misread: shared ids, banners, withdrawals, worksheets and several groups."""

import pytest

from competition.common.spreadsheets import build_csv, build_xlsx
from competition.rosters.diff import DropPolicy, EnrolledPerson, compute_roster_diff
from competition.rosters.groups import list_group_choices
from competition.rosters.rows import PERSON_FIELDS, ROSTER_EXPORT_TITLES, RosterPerson, parse_roster_rows
from competition.rosters.sheet import read_roster_sheet
from mlcore import InvalidFile

ADA = RosterPerson("Ada One", "ada@example.edu", "00123")
BEN = RosterPerson("Ben Two", "ben@example.edu", "00124")
PARTICIPANTS_CSV = """First name,Last name,Email address,Groups
Ada,One,ada@example.edu,"Lab 1, Team A"
Ben,Two,ben@example.edu,Team A
Cy,Three,cy@example.edu,"Lab 1, Team B"
Di,Four,di@example.edu,Lab 1
"""


def compute_diff(text, enrolled_people=(), **options):
    content = text.encode() if isinstance(text, str) else text
    enrolled = [EnrolledPerson(index, person) for index, person in enumerate(enrolled_people)]
    return compute_roster_diff(read_roster_sheet(content), enrolled, **options)


def list_names(entries):
    return [getattr(entry, "person", entry).name for entry in entries]


@pytest.mark.parametrize("title", ["email", "student number", "username"])
def test_diff_reports_lines_of_relatives_with_one_identifier(title):
    with pytest.raises(
        InvalidFile, match=r"Lines 2 and 3 both have 'four@example\.edu', with a different name"
    ):
        compute_diff(f"name,{title}\nDee Four,four@example.edu\nDan Four,four@example.edu\n")


def test_diff_merges_rows_with_shorter_spelling_of_name():
    assert len(compute_diff('name,email\nDee Ann Four,d@example.edu\n"Four, Dee",d@example.edu\n').added) == 1


def test_diff_rejects_relative_with_email_of_enrolled_student():
    with pytest.raises(InvalidFile, match="shares an id with Ada One"):
        compute_diff("name,email,student number\nAbe One,ada@example.edu,00999\n", [ADA])


def test_diff_rejects_row_with_ids_of_two_other_rows():
    with pytest.raises(InvalidFile, match="Line 4 has ids of two students, on lines 2 and 3"):
        compute_diff("email,student number\nada@example.edu,\n,00123\nada@example.edu,00123\n")


@pytest.mark.parametrize("is_workbook", [False, True])
def test_diff_reads_short_list_under_banner(is_workbook):
    rows = [
        ["Course Information"],
        ["CRN", "10001"],
        ["Instructor", "teacher@example.edu"],
        [],
        ["Enrollment", "24", "22", "2"],
        ["Student Name", "ID", "Registration Status"],
        ["One, Ada", "A00000010", "**Web Registered**"],
        ["Two, Ben", "A00000011", "Withdrawn"],
    ]
    rows = [row + [""] * (4 - len(row)) for row in rows]
    diff = compute_diff(build_xlsx(rows) if is_workbook else build_csv(rows))
    assert diff.added == [RosterPerson("One, Ada", student_number="A00000010")]
    assert [skipped.text for skipped in diff.skipped] == ["Two, Ben"]


@pytest.mark.parametrize(
    ("title", "active", "withdrawn"),
    [
        ("Suspended", "", "Yes"),
        ("suspended", "0", "1"),
        ("Gesperrt", "Nein", "Ja"),
        ("Withdrawn", "", "2026-09-14"),
        ("Active", "1", "0"),
        ("Active", "TRUE", "FALSE"),
        ("Status", "0", "Suspended"),
        ("Status", "No submission", "Not current"),
        ("Registration Status", "**Registered**", "Drop/Delete"),
        ("Reg Status", "Enrolled", "**Web Withdrawal**"),
    ],
)
def test_diff_skips_withdrawn_student(title, active, withdrawn):
    text = f"name,email,{title}\nAda One,ada@example.edu,{active}\nBen Two,ben@example.edu,{withdrawn}\n"
    assert list_names(compute_diff(text).added) == ["Ada One"]
    assert list_names(compute_diff(text, [ADA, BEN], drop=DropPolicy.WITHDRAWN).dropped) == ["Ben Two"]


@pytest.mark.parametrize("drop", DropPolicy)
def test_diff_drops_nobody_else_for_file_of_withdrawals(drop):
    diff = compute_diff("name,email,status\nAda One,ada@example.edu,Dropped\n", [ADA, BEN], drop=drop)
    assert list_names(diff.withdrawn) == ["Ada One"]
    assert list_names(diff.missing if drop is DropPolicy.NOBODY else diff.dropped) == ["Ada One"]
    assert diff.absent_count == 1


def test_diff_keeps_student_who_left_one_section_for_another():
    text = "email,section,status\nada@example.edu,A,Dropped\nada@example.edu,B,Enrolled\n"
    diff = compute_diff(text, [ADA], drop=DropPolicy.WITHDRAWN)
    assert (diff.withdrawn, diff.dropped, diff.changed[0].person.section) == ([], [], "B")


@pytest.mark.parametrize(
    ("header", "participant"),
    [
        ("ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung", "Teilnehmer/in11"),
        ("Identifiant,Nom complet,Adresse de courriel,Statut,Note,Note maximale", "Participant 11"),
        ("ID,Celý název,E-mailová adresa,Stav,Známka,Nejvyšší známka", "Účastník 11"),
    ],
)
def test_diff_ignores_participant_numbers_of_worksheet(header, participant):
    text = f'{header}\n{participant},Ada One,ada@example.edu,Keine Abgabe,,"100,00"\n'
    assert compute_diff(text).added == [RosterPerson("Ada One", "ada@example.edu")]
    assert compute_diff(text, [ADA]).unchanged == 1


@pytest.mark.parametrize(("title", "value"), [("ID", "A00000010"), ("Student number", "student11")])
def test_diff_keeps_student_number_beside_constant_grade(title, value):
    (person,) = compute_diff(f"{title},Name,Email,Quiz\n{value},Ada One,ada@example.edu,10.00\n").added
    assert person.student_number == value


def test_diff_reads_translated_gradebook_by_position():
    text = (
        "Křestní jméno,Příjmení,Identifikátor,Instituce,Oddělení,E-mailová adresa,Test,Naposledy staženo\n"
        "Ada,One,00123,,,ada@example.edu,-,1795558359\n"
    )
    assert compute_diff(text).added == [ADA]


def test_diff_requires_team_groups_for_several_groups():
    with pytest.raises(InvalidFile, match=r"Line 2 has several groups.*'Lab 1', 'Team A' and 'Team B'"):
        compute_diff(PARTICIPANTS_CSV)


@pytest.mark.parametrize("title", ["Groups", "Group"])
@pytest.mark.parametrize("team_groups", [["Team A", "team b"], ["Team *"]])
def test_diff_keeps_only_team_groups(title, team_groups):
    added = compute_diff(PARTICIPANTS_CSV.replace("Groups", title), team_groups=team_groups).added
    assert [person.group for person in added] == ["Team A", "Team A", "Team B", ""]


@pytest.mark.parametrize(
    ("team_groups", "message"),
    [(["Lab 1", "Team A"], "Line 2 is in several teams"), (["Team C"], "has no group 'Team C'")],
)
def test_diff_rejects_invalid_team_groups(team_groups, message):
    with pytest.raises(InvalidFile, match=message):
        compute_diff(PARTICIPANTS_CSV, team_groups=team_groups)


def test_team_groups_apply_to_one_row_for_each_group():
    text = "Email,Group\nada@example.edu,Lab 1\nada@example.edu,Team A\nben@example.edu,Team B\n"
    choices = list_group_choices(read_roster_sheet(text.encode()))
    assert [choice.name for choice in choices] == ["Team *", "Lab 1", "Team A", "Team B"]
    assert [person.group for person in compute_diff(text, team_groups=["Team *"]).added] == [
        "Team A",
        "Team B",
    ]


def test_diff_keeps_comma_in_single_group_name():
    added = compute_diff('Email,Team\na@example.edu,"Lee, Park"\nb@example.edu,"Kim, Ray"\n').added
    assert [person.group for person in added] == ["Lee, Park", "Kim, Ray"]


def test_diff_does_not_split_groups_of_downloaded_roster():
    enrolled_people = [
        RosterPerson(email="a@example.edu", group="Lee, Park"),
        RosterPerson(email="b@example.edu", group="Lee"),
    ]
    rows = [[getattr(person, name) for name in PERSON_FIELDS] for person in enrolled_people]
    assert compute_diff(build_csv([ROSTER_EXPORT_TITLES, *rows]), enrolled_people).unchanged == 2


@pytest.mark.parametrize("cell", ["0.0", "FALSCH", "F", "Active"])
def test_diff_enrols_student_with_false_value_under_suspended(cell):
    assert list_names(compute_diff(f"name,email,Suspended\nAda One,ada@example.edu,{cell}\n").added) == [
        "Ada One"
    ]


def test_diff_keeps_prefixed_student_numbers_beside_a_constant_column():
    content = b"ID,Name,Credits\nBSCS-001,Ada One,3.00\nBSCS-002,Ben Two,3.00\n"
    assert [row.person.student_number for row in parse_roster_rows(read_roster_sheet(content))] == [
        "BSCS-001",
        "BSCS-002",
    ]
