"""Recognise Moodle's exports by their structure, because Moodle translates their titles."""

import re

from competition.rosters.headers import fold_title, get_field_for_title

_PARTICIPANT_NUMBER = re.compile(r"(\D+)[0-9]+")
_PARTICIPANT_WORD = re.compile(
    r"(?i)parti?e?cipant|teilnehme|deelnemer|deltag|deltak|osallistuja|uczestnik|участник|参加者|参与者"
)
# Translations of the worksheet's 'Identifier' that are also titles of real identifiers.
_IDENTIFIER_TITLES = frozenset({"id", "identifiant"})
_MAXIMUM_GRADE = re.compile(r"[1-9][0-9]*[.,][0-9]{2}")
_UNIX_TIMESTAMP = re.compile(r"[12][0-9]{9}")
# The columns before the email in a gradebook export, by the index of the email column.
_GRADEBOOK_COLUMNS = {
    2: {"first_name": 0, "last_name": 1},
    5: {"first_name": 0, "last_name": 1, "student_number": 2},
}


def is_worksheet(titles: list[str], rows: list[list[str]]) -> bool:
    """Return whether this is an assignment's grading worksheet, whose rows start with 'Participant 11'."""
    if not rows or (get_field_for_title(titles[0]) and fold_title(titles[0]) not in _IDENTIFIER_TITLES):
        return False
    prefixes = {(match := _PARTICIPANT_NUMBER.fullmatch(row[0])) and match[1] for row in rows}
    if len(prefixes) != 1 or not (prefix := prefixes.pop()):
        return False
    # Student numbers have prefixes too, short or in upper case, as in 'A00000010' and 'BSCS-001'.
    is_word = len(prefix.encode()) > 4 and not prefix.isupper()
    has_maximum = any(_is_constant_column(rows, index, _MAXIMUM_GRADE) for index in range(len(titles)))
    return bool(_PARTICIPANT_WORD.match(prefix)) or (is_word and has_maximum)


def correct_moodle_columns(
    titles: list[str], rows: list[list[str]], columns: dict[str, int]
) -> dict[str, int]:
    """Return `columns`, the column indices by field, corrected by position if the table is from Moodle."""
    by_position: dict[str, int] = {}
    if is_worksheet(titles, rows):
        # A participant number belongs to one assignment, and the status is that of the submission.
        columns = {field: index for field, index in columns.items() if index and field != "status"}
        by_position = {"name": 1} if columns.get("email") == 2 else {}
    elif _is_constant_column(rows, -1, _UNIX_TIMESTAMP):  # 'Last downloaded from this course'.
        by_position = _GRADEBOOK_COLUMNS.get(columns.get("email", 0), {})
    if any(get_field_for_title(titles[index]) not in (None, field) for field, index in by_position.items()):
        return columns
    return by_position | columns


def _is_constant_column(rows: list[list[str]], index: int, pattern: re.Pattern[str]) -> bool:
    values = {row[index] for row in rows}
    return len(values) == 1 and pattern.fullmatch(values.pop()) is not None
