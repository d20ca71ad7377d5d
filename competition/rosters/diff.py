"""Compute the changes that importing a roster sheet would make to a course."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from competition.rosters.groups import select_team_groups
from competition.rosters.headers import IDENTIFIER_FIELDS, ROSTER_FIELD_LABELS, is_email_address
from competition.rosters.matching import PersonMatch, format_person_label, match_people
from competition.rosters.rows import PERSON_FIELDS, RosterPerson, RosterRow, parse_roster_rows
from competition.rosters.sheet import RosterSheet
from competition.rosters.validation import RosterProblems, merge_duplicate_rows
from mlcore import InvalidFile


class DropPolicy(StrEnum):
    """Which of the students who are not active in a file are dropped.

    The instructor chooses, because a file does not show whether it lists the whole class.
    """

    NOBODY = "nobody"
    WITHDRAWN = "withdrawn"
    SECTIONS = "sections"
    MISSING = "missing"


@dataclass(frozen=True)
class EnrolledPerson:
    """An existing enrolment, with its primary key as `id`."""

    id: int
    person: RosterPerson
    is_staff: bool = False
    dropped: bool = False
    verified_emails: Sequence[str] = ()


@dataclass(frozen=True)
class FieldEdit:
    """A change to one field of a person."""

    field: str
    old: str
    new: str

    @property
    def label(self) -> str:
        return ROSTER_FIELD_LABELS[self.field]


@dataclass(frozen=True)
class PersonUpdate:
    """The changes to the enrolment whose primary key is `id`."""

    id: int
    person: RosterPerson
    """The values after `edits` are applied."""
    edits: list[FieldEdit]
    inferred_from: str = ""
    """See `PersonMatch.inferred_from`."""


@dataclass(frozen=True)
class SkippedRow:
    """A row that is not imported. `reason` is a phrase that follows `text` in a sentence."""

    line: int
    text: str
    reason: str


@dataclass
class RosterDiff:
    """The effect of an import. It is false if the import changes nothing."""

    added: list[RosterPerson] = field(default_factory=list)
    changed: list[PersonUpdate] = field(default_factory=list)
    restored: list[PersonUpdate] = field(default_factory=list)
    dropped: list[EnrolledPerson] = field(default_factory=list)
    missing: list[EnrolledPerson] = field(default_factory=list)
    """The students who are not active in the file, and are kept."""
    withdrawn: list[EnrolledPerson] = field(default_factory=list)
    """The students in `dropped` and `missing` whom the file marks as withdrawn."""
    unchanged: int = 0
    skipped: list[SkippedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    absent_in_sections_count: int = 0
    """The number of students in `dropped` and `missing` who are withdrawn or in a section of the file."""

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.restored or self.dropped)

    @property
    def summary(self) -> str:
        kinds = ("added", "changed", "restored", "dropped")
        counts = [f"{len(getattr(self, kind)):,} {kind}" for kind in kinds if getattr(self, kind)]
        summary = ", ".join(counts) or "nothing changed"
        return f"{summary}; {len(self.missing):,} not in the file and kept" if self.missing else summary

    @property
    def fingerprint(self) -> str:
        """A digest of the changes, with which an import verifies that it does what its preview showed."""
        dropped_ids = [enrolled.id for enrolled in self.dropped]
        return hashlib.sha256(
            repr((self.added, self.changed, self.restored, dropped_ids)).encode()
        ).hexdigest()

    @property
    def absent_count(self) -> int:
        return len(self.dropped) + len(self.missing)


def compute_roster_diff(
    sheet: RosterSheet,
    enrolled_people: Sequence[EnrolledPerson],
    drop: DropPolicy = DropPolicy.NOBODY,
    team_groups: Collection[str] = (),
) -> RosterDiff:
    """Return the changes that importing `sheet` would make to `enrolled_people`.

    `team_groups` names the groups that are teams, and is required if a student has several groups. Raise
    `InvalidFile` with all problems that were found.
    """
    all_rows, problems = parse_roster_rows(sheet), RosterProblems()
    diff = RosterDiff(notes=[*sheet.table.notes])
    diff.skipped = [_build_skipped_row(row, row.skip_reason) for row in all_rows if row.skip_reason]
    student_rows = [row for row in all_rows if not row.skip_reason]
    student_rows = select_team_groups(sheet, student_rows, team_groups, problems)
    rows = merge_duplicate_rows(_normalise_group_case(student_rows, enrolled_people), problems)
    withdrawn_rows = [row for row in all_rows if row.is_withdrawn]
    if not rows and not withdrawn_rows:
        raise InvalidFile.from_problem("no_students", "The file lists no students.")
    # An entirely blank group column is ignored. Otherwise a blank cell removes the student from their group.
    has_groups = any(row.person.group for row in rows)
    line_by_index: dict[int, int] = {}
    for row, match in zip(rows, _match_rows(rows, enrolled_people), strict=True):
        if match.ambiguity:
            problems.add(
                "ambiguous_person", f"Line {row.line}, {format_person_label(row.person)}, {match.ambiguity}."
            )
        elif match.known_index is None:
            _record_addition(diff, row)
        elif (first_line := line_by_index.setdefault(match.known_index, row.line)) != row.line:
            label = format_person_label(enrolled_people[match.known_index].person)
            problems.add("duplicate_ids", f"Lines {first_line} and {row.line} are both {label}.")
        elif (enrolled := enrolled_people[match.known_index]).is_staff:
            diff.skipped.append(_build_skipped_row(row, "is on the course's staff"))
        else:
            _record_update(
                diff,
                enrolled,
                _list_field_edits(enrolled.person, row.person, has_groups),
                match.inferred_from,
            )
    problems.raise_if_any()
    diff.skipped.sort(key=lambda skipped: skipped.line)
    absent = [
        enrolled
        for index, enrolled in enumerate(enrolled_people)
        if index not in line_by_index and not enrolled.is_staff and not enrolled.dropped
    ]
    diff.withdrawn = _find_withdrawn(withdrawn_rows, enrolled_people, absent)
    # A file with only withdrawn students says nothing about the others, so no `drop` policy applies to them.
    absent = absent if rows else diff.withdrawn
    _apply_drop_policy(diff, absent, {row.person.section for row in rows} - {""}, drop)
    return diff


def _normalise_group_case(
    rows: list[RosterRow], enrolled_people: Sequence[EnrolledPerson]
) -> list[RosterRow]:
    """Give each group the letter case of its first occurrence, so that 'Red' and 'red' become one team."""
    canonical_names: dict[str, str] = {}
    for person in (*(enrolled.person for enrolled in enrolled_people), *(row.person for row in rows)):
        canonical_names.setdefault(person.group.casefold(), person.group)
    return [
        row
        if (group := canonical_names[row.person.group.casefold()]) == row.person.group
        else replace(row, person=replace(row.person, group=group))
        for row in rows
    ]


def _match_rows(rows: list[RosterRow], enrolled_people: Sequence[EnrolledPerson]) -> list[PersonMatch]:
    return match_people(
        [row.person for row in rows],
        [enrolled.person for enrolled in enrolled_people],
        extra_emails=[
            (index, email)
            for index, enrolled in enumerate(enrolled_people)
            for email in enrolled.verified_emails
        ],
        dropped_indices={index for index, enrolled in enumerate(enrolled_people) if enrolled.dropped},
        exact_only_indices={index for index, enrolled in enumerate(enrolled_people) if enrolled.is_staff},
    )


def _build_skipped_row(row: RosterRow, reason: str) -> SkippedRow:
    return SkippedRow(row.line, str(row.person)[:200], reason)


def _record_addition(diff: RosterDiff, row: RosterRow) -> None:
    if row.person.has_identifier:
        diff.added.append(replace(row.person, email=_infer_email(row.person)))
    else:
        diff.skipped.append(_build_skipped_row(row, "has no email, student number or username"))


def _record_update(
    diff: RosterDiff, enrolled: EnrolledPerson, edits: list[FieldEdit], inferred_from: str
) -> None:
    if not edits and not enrolled.dropped:
        diff.unchanged += 1
        return
    person = replace(enrolled.person, **{edit.field: edit.new for edit in edits})
    (diff.restored if enrolled.dropped else diff.changed).append(
        PersonUpdate(enrolled.id, person, edits, inferred_from)
    )


def _list_field_edits(old: RosterPerson, new: RosterPerson, has_groups: bool) -> list[FieldEdit]:
    """Return the edits that update `old` with the values in `new`.

    A blank value keeps the old one, as does a reordered name or an identifier that only differs in case or
    has lost its leading zeros. If `has_groups` is set, a blank group does replace the old one.
    """
    values = {name: getattr(new, name) or getattr(old, name) for name in PERSON_FIELDS}
    values["email"] = values["email"] or _infer_email(new)
    if has_groups:
        values["group"] = new.group
    if sorted(old.name.replace(",", " ").split()) == sorted(new.name.replace(",", " ").split()):
        values["name"] = old.name
    for name in IDENTIFIER_FIELDS:
        old_value = getattr(old, name)
        if old_value.casefold() == values[name].casefold().rjust(len(old_value), "0"):
            values[name] = old_value
    return [
        FieldEdit(name, getattr(old, name), new) for name, new in values.items() if new != getattr(old, name)
    ]


def _infer_email(person: RosterPerson) -> str:
    """Return the email of `person`, or else a username that is one: Canvas exports have no email column."""
    return person.email or (person.username.lower() if is_email_address(person.username) else "")


def _find_withdrawn(
    rows: list[RosterRow], enrolled_people: Sequence[EnrolledPerson], absent: list[EnrolledPerson]
) -> list[EnrolledPerson]:
    """Return those of the `absent` students whom one of `rows` marks as withdrawn."""
    matches = _match_rows(rows, enrolled_people) if rows else []
    withdrawn_ids = {
        enrolled_people[match.known_index].id for match in matches if match.known_index is not None
    }
    return [enrolled for enrolled in absent if enrolled.id in withdrawn_ids]


def _apply_drop_policy(
    diff: RosterDiff, absent: list[EnrolledPerson], sections: set[str], drop: DropPolicy
) -> None:
    """Add each of `absent` to `diff.dropped` or `diff.missing`. `sections` are those in the file."""
    withdrawn_ids = {enrolled.id for enrolled in diff.withdrawn}
    for enrolled in absent:
        is_withdrawn = enrolled.id in withdrawn_ids
        is_covered = is_withdrawn or enrolled.person.section in sections
        diff.absent_in_sections_count += is_covered
        is_dropped = {
            DropPolicy.WITHDRAWN: is_withdrawn,
            DropPolicy.SECTIONS: is_covered,
            DropPolicy.MISSING: True,
        }.get(drop)
        (diff.dropped if is_dropped else diff.missing).append(enrolled)
