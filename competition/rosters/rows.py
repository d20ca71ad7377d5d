"""Parse the person in each row of a roster sheet, and detect the rows that are not active students."""

import re
import unicodedata
from dataclasses import dataclass, fields

from competition.common.spreadsheets import unescape_formula
from competition.rosters.headers import (
    ACTIVE_FLAG_TITLES,
    IDENTIFIER_FIELDS,
    ROSTER_FIELD_LABELS,
    fold_title,
    split_name_and_email,
)
from competition.rosters.sheet import RosterSheet
from mlcore.classes import BOOLEAN_WORDS
from mlcore.formatting import quote_value

# Matched case-sensitively, because Nan and Null are names.
_NULL_VALUES = frozenset({"-", "–", "—", "n/a", "N/A", "#N/A", "NaN", "NULL"})
_NO_GROUP_VALUES = frozenset({"none", "nogroup", "nogroups", "unassigned", "keinegruppen", "aucungroupe"})
_STAFF_ROLE = re.compile(
    r"(?i)teach|instructor|lecturer|professor|tutor|assistant|grader|observer|designer|builder|manager|guest"
    r"|\bta\b|\btaenrollment|trainer|dozent|enseignant|profesor|docent|opettaja|lärare"
)
_STUDENT_ROLE = re.compile(r"(?i)student|learner|teilnehmer|étudiant|estudiante|opiskelija")
_WITHDRAWN_STATUS = re.compile(
    r"(?i)(?<!not )\b(drop(ped)?|withdr[ae]w(n|al)?|ina[ck]tive?|deleted?|suspend\w+|unavailable|cancell?ed"
    r"|wait.?list(ed)?|(un|de|not )(enrolled|registered)|not (current|active)|gesperrt|abgemeldet"
    r"|exmatrikuliert|inactif|inactivo|désinscrit|sospeso)\b"
)
_NEGATIVE_ANSWER = re.compile(r"(?i)no?|false|nein|non|não|nej|nee|nei|ei|nie|ne|hayır|нет|否|いいえ")
_NOT_SUSPENDED = re.compile(r"(?i)0([.,]0+)?|f|active")
# The usernames of the student-view test accounts of Canvas, Blackboard and Brightspace, in that order.
_TEST_ACCOUNT = re.compile(r"(?i)[0-9a-f]{40}|.+_previewuser|demo\.student.*")
_SUMMARY_LABEL = re.compile(r"(?i)(total|average|mean|median|sum|count)(:.*|\s.*)?")
_INTEGRAL_FLOAT = re.compile(r"[0-9]+\.0")
_EXCEL_TEXT = re.compile(r'="(\w+)"|\'([0-9]+)')


@dataclass(frozen=True)
class RosterPerson:
    """The roster fields of one person. They have the same names in `Enrolment`."""

    name: str = ""
    email: str = ""
    student_number: str = ""
    username: str = ""
    lms_id: str = ""
    section: str = ""
    group: str = ""

    def __str__(self) -> str:
        return self.name or self.email or self.username or self.student_number or self.lms_id

    @property
    def has_identifier(self) -> bool:
        return any(getattr(self, field) for field in IDENTIFIER_FIELDS)


PERSON_FIELDS = [field.name for field in fields(RosterPerson)]
ROSTER_EXPORT_TITLES = [ROSTER_FIELD_LABELS[name] for name in PERSON_FIELDS]


@dataclass(frozen=True)
class RosterRow:
    """One parsed row of a sheet."""

    index: int
    """The index in `RosterSheet.rows`."""
    line: int
    person: RosterPerson
    skip_reason: str = ""
    """A phrase that says why the row is not imported, or '' for an active student."""
    is_withdrawn: bool = False


def parse_roster_rows(sheet: RosterSheet) -> list[RosterRow]:
    """Return the rows of `sheet`, except blank rows and those that the LMS generated."""
    rows = []
    for row_index, (line, cells) in enumerate(zip(sheet.lines, sheet.rows, strict=True)):
        values = {field: _clean_cell(cells[column_index]) for field, column_index in sheet.columns.items()}
        person = _build_person(values)
        if str(person) and not _is_added_by_lms(person, sheet.lms):
            withdrawal = _describe_withdrawal(sheet, values)
            skip_reason = withdrawal or _get_skip_reason(person, values, cells)
            rows.append(RosterRow(row_index, line, person, skip_reason, is_withdrawn=bool(withdrawal)))
    return rows


def _clean_cell(cell: str) -> str:
    """Remove invisible characters, formula escapes and extra spaces. Return '' for a null value."""
    if not (cell.isascii() and cell.isprintable()):
        # Zero-width joiners are part of names in Persian and in Indic scripts.
        visible = (
            character
            for character in cell
            if character.isprintable() or character.isspace() or character in "\u200c\u200d"
        )
        cell = unicodedata.normalize("NFC", "".join(visible))
    cell = " ".join(unescape_formula(cell).split())
    return "" if cell in _NULL_VALUES else cell


def _build_person(values: dict[str, str]) -> RosterPerson:
    name_from_email, email = split_name_and_email(values.get("email", ""))
    joined_name = " ".join(filter(None, [values.get("first_name"), values.get("last_name")]))
    group = values.get("group", "")
    return RosterPerson(
        name=values.get("name") or joined_name or name_from_email,
        email=email,
        student_number=_clean_identifier(values.get("student_number", "")),
        username=_clean_identifier(values.get("username", "")),
        lms_id=_clean_identifier(values.get("lms_id", "")),
        section=values.get("section", ""),
        group="" if group and fold_title(group) in _NO_GROUP_VALUES else group,
    )


def _clean_identifier(cell: str) -> str:
    """Remove Brightspace's '#' prefix, Excel's text markers and the '.0' suffix that pandas adds."""
    cell = cell.lstrip("# ")
    if match := _EXCEL_TEXT.fullmatch(cell):
        return match[1] or match[2]
    return cell.removesuffix(".0") if _INTEGRAL_FLOAT.fullmatch(cell) else cell


def _is_added_by_lms(person: RosterPerson, lms: str) -> bool:
    """Return whether `person` is Canvas's points row or the test student of `lms`."""
    if lms == "canvas" and not person.student_number:
        is_points_row = not person.has_identifier
        if is_points_row or fold_title(person.name) in ("studenttest", "teststudent"):
            return True
        return _TEST_ACCOUNT.fullmatch(person.username) is not None
    return lms in ("blackboard", "brightspace") and _TEST_ACCOUNT.fullmatch(person.username) is not None


def _describe_withdrawal(sheet: RosterSheet, values: dict[str, str]) -> str:
    """Return a phrase that says how a row's `values` mark the student as withdrawn, or ''."""
    status, suspended = values.get("status", ""), values.get("suspended", "")
    is_false = _NOT_SUSPENDED.fullmatch(suspended) or BOOLEAN_WORDS.get(suspended.lower()) == 0
    if suspended and not is_false and not _NEGATIVE_ANSWER.fullmatch(suspended):
        return f"has {quote_value(suspended)} under {quote_value(sheet.labels[sheet.columns['suspended']])}"
    is_inactive = status == "0" and fold_title(sheet.titles[sheet.columns["status"]]) in ACTIVE_FLAG_TITLES
    if is_inactive or _NEGATIVE_ANSWER.fullmatch(status) or _WITHDRAWN_STATUS.search(status):
        return f"has the status {quote_value(status)}"
    return ""


def _get_skip_reason(person: RosterPerson, values: dict[str, str], cells: list[str]) -> str:
    """Return a phrase that says why the row is not a student (staff, a remark or a total), or ''."""
    role = values.get("role", "")
    if _STAFF_ROLE.search(role) and not _STUDENT_ROLE.search(role):
        return f"has the role {quote_value(role)}"
    first_cell, *other_cells = filter(None, cells)
    is_remark = (
        not other_cells
        and "@" not in first_cell
        and " " in first_cell
        and re.search(r"[^\W\d]{4}", first_cell)
    )
    is_summary = _SUMMARY_LABEL.fullmatch(first_cell) and not any(
        character.isalpha() for character in "".join(other_cells)
    )
    if first_cell != person.name and (is_remark or is_summary) and person.has_identifier:
        return "is not a person"
    return ""
