"""Validate roster rows, and merge the rows that describe the same student."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from competition.rosters.headers import IDENTIFIER_FIELDS, ROSTER_FIELD_LABELS, is_email_address
from competition.rosters.matching import (
    IdentifierKey,
    get_identifier_keys,
    has_conflicting_names,
    list_differing_identifiers,
)
from competition.rosters.rows import PERSON_FIELDS, RosterPerson, RosterRow
from mlcore import InvalidFile, Problem
from mlcore.formatting import format_count, quote_value

# The `max_length` of each field of `Enrolment`, which this module cannot import because it must work without
# Django. A test asserts that the two are equal.
MAX_FIELD_LENGTHS = {
    "name": 200,
    "email": 254,
    "student_number": 100,
    "username": 150,
    "lms_id": 100,
    "section": 200,
    "group": 200,
}
MAX_PROBLEMS_PER_CODE = 5

_SCIENTIFIC_NOTATION = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+")


class RosterProblems:
    """Collects the problems in a file, so that one error reports all of them."""

    def __init__(self) -> None:
        self._messages: dict[str, list[str]] = defaultdict(list)

    def add(self, code: str, message: str) -> None:
        self._messages[code].append(message)

    def raise_if_any(self) -> None:
        """Raise `InvalidFile` with up to `MAX_PROBLEMS_PER_CODE` messages per code, unless there are none."""
        problems = []
        for code, messages in self._messages.items():
            problems += [Problem(code, message) for message in messages[:MAX_PROBLEMS_PER_CODE]]
            if omitted_count := len(messages[MAX_PROBLEMS_PER_CODE:]):
                problems.append(
                    Problem(code, f"The same problem occurs on {format_count(omitted_count, 'more line')}.")
                )
        if problems:
            raise InvalidFile(problems)


def merge_duplicate_rows(rows: list[RosterRow], problems: RosterProblems) -> list[RosterRow]:
    """Return one row per student, merging the rows that share an identifier, such as one per section.

    Invalid values, and rows that share an identifier but conflict, are added to `problems`.
    """
    merged: list[RosterRow] = []
    index_by_key: dict[IdentifierKey, int] = {}
    for row in rows:
        for code, message in _iter_value_problems(row.person):
            problems.add(code, f"Line {row.line}: {message}")
        keys = get_identifier_keys(row.person)
        matching_indices = sorted({index_by_key[key] for key in keys if key in index_by_key})
        index, *other_indices = matching_indices or [len(merged)]
        if other_indices:
            lines = f"lines {merged[index].line} and {merged[other_indices[0]].line}"
            problems.add("duplicate_ids", f"Line {row.line} has ids of two students, on {lines}.")
            continue
        if index == len(merged):
            merged.append(row)
        elif conflict := _describe_conflict(first := merged[index].person, row.person):
            identifier = quote_value(min(value for _, value in keys & get_identifier_keys(first)))
            problems.add(
                "duplicate_ids",
                f"Lines {merged[index].line} and {row.line} both have {identifier}, {conflict}.",
            )
            continue
        else:
            merged[index] = replace(merged[index], person=_merge_people(first, row.person))
        index_by_key |= dict.fromkeys(keys, index)
    return merged


def _iter_value_problems(person: RosterPerson) -> Iterator[tuple[str, str]]:
    """Yield the problem code and message for each invalid field of `person`."""
    if person.email and not is_email_address(person.email):
        yield "bad_email", f"{quote_value(person.email)} is not an email address."
    for field, max_length in MAX_FIELD_LENGTHS.items():
        value = getattr(person, field)
        if len(value) > max_length:
            yield "too_long", f"{quote_value(value)} is longer than {max_length} characters."
        if field in IDENTIFIER_FIELDS and _SCIENTIFIC_NOTATION.fullmatch(value):
            yield (
                "rounded_id",
                f"a spreadsheet has rounded the id to {quote_value(value)}. Use the original file.",
            )


def _describe_conflict(first: RosterPerson, second: RosterPerson) -> str:
    """Return a phrase that says why `first` and `second` cannot be merged, or '' if they can."""
    if differing_fields := list_differing_identifiers(first, second):
        return f"with a different {ROSTER_FIELD_LABELS[differing_fields[0]].lower()}"
    if has_conflicting_names(first, second):
        return "with a different name"
    if first.group and second.group and first.group != second.group:
        return f"in the groups {quote_value(first.group)} and {quote_value(second.group)}"
    return ""


def _merge_people(first: RosterPerson, second: RosterPerson) -> RosterPerson:
    """Return `first` with its blank fields filled from `second`, and with the sections of both."""
    values = {name: getattr(first, name) or getattr(second, name) for name in PERSON_FIELDS}
    if first.section != second.section:
        sections = sorted({*first.section.split(", "), *second.section.split(", ")} - {""})
        values["section"] = ", ".join(sections)[: MAX_FIELD_LENGTHS["section"]]
    return RosterPerson(**values)
