"""Match the rows of a file to known people. An ambiguous row matches nobody."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from competition.rosters.headers import IDENTIFIER_FIELDS, ROSTER_FIELD_LABELS

IdentifierKey = tuple[str, str]
"""A field name and its case-folded value."""


class PersonIdentity(Protocol):
    """The attributes that identify a person, which roster rows and enrolments both have."""

    @property
    def name(self) -> str: ...
    @property
    def email(self) -> str: ...
    @property
    def student_number(self) -> str: ...
    @property
    def username(self) -> str: ...
    @property
    def lms_id(self) -> str: ...


@dataclass(frozen=True)
class PersonMatch:
    """The result of matching one row. With all defaults, the row is a new person."""

    known_index: int | None = None
    """The index of the matched person in `known_people`."""
    inferred_from: str = ""
    """The basis of the match, such as "the name", if no identifier was equal."""
    ambiguity: str = ""
    """A phrase that says why the row is neither a known person nor a new one."""


def match_people(
    rows: Sequence[PersonIdentity],
    known_people: Sequence[PersonIdentity],
    *,
    extra_emails: Iterable[tuple[int, str]] = (),
    dropped_indices: Collection[int] = frozenset(),
    exact_only_indices: Collection[int] = frozenset(),
) -> list[PersonMatch]:
    """Return a match for each of `rows`: by an equal identifier, else by a similar one, else by name.

    `extra_emails` are pairs of an index into `known_people` and a further address of that person. The people
    at `dropped_indices` match by identifier only if nobody else does. Those at `exact_only_indices` match
    only by an equal identifier.
    """
    indices_by_key: dict[IdentifierKey, set[int]] = defaultdict(set)
    for index, person in enumerate(known_people):
        for key in get_identifier_keys(person):
            indices_by_key[key].add(index)
    for index, email in extra_emails:
        indices_by_key.setdefault(("email", email.lower()), {index})
    matches = [_match_by_identifier(row, known_people, indices_by_key, dropped_indices) for row in rows]
    for basis, get_keys in (("a similar id", _get_loose_identifiers), ("the name", _get_name_keys)):
        if PersonMatch() not in matches:
            break
        unavailable_indices = {match.known_index for match in matches}.union(exact_only_indices)
        for row_index, index in _find_unique_pairs(rows, known_people, get_keys):
            if (
                matches[row_index] == PersonMatch()
                and index not in unavailable_indices
                and _is_compatible(rows[row_index], known_people[index])
            ):
                matches[row_index] = PersonMatch(index, inferred_from=basis)
    return matches


def get_identifier_keys(person: PersonIdentity) -> set[IdentifierKey]:
    """Return a key for each identifier of `person`. A username with an '@' also counts as an email."""
    keys = {(field, value.casefold()) for field in IDENTIFIER_FIELDS if (value := getattr(person, field))}
    if "@" in person.username:
        keys.add(("email", person.username.casefold()))
    return keys


def list_differing_identifiers(first: PersonIdentity, second: PersonIdentity) -> list[str]:
    """Return the identifier fields that are set in both and differ in more than case and leading zeros."""
    pairs = ((field, getattr(first, field), getattr(second, field)) for field in IDENTIFIER_FIELDS)
    return [
        field
        for field, first_value, second_value in pairs
        if first_value
        and second_value
        and _normalise_identifier(first_value) != _normalise_identifier(second_value)
    ]


def has_disjoint_names(first: PersonIdentity, second: PersonIdentity) -> bool:
    """Return whether both people have a name, and the two names share no word."""
    first_words, second_words = _split_name(first.name), _split_name(second.name)
    return bool(first_words and second_words) and {*first_words}.isdisjoint(second_words)


def has_conflicting_names(first: PersonIdentity, second: PersonIdentity) -> bool:
    """Return whether each name has a word that the other lacks, as 'Dee Four' and 'Dan Four' do."""
    first_words, second_words = {*_split_name(first.name)}, {*_split_name(second.name)}
    return not (first_words <= second_words or second_words <= first_words)


def find_match_candidates(person: PersonIdentity, known_people: Sequence[PersonIdentity]) -> list[int]:
    """Return the indices of the `known_people` who match `person` most strongly.

    From strongest to weakest, the criteria are an equal identifier, a similar identifier, an equal name and a
    shorter form of the name. Unlike `match_people`, this returns every candidate, for a user to choose from.
    """
    person_keys = get_identifier_keys(person)
    loose_identifiers = _get_loose_identifiers(person)
    words = {*_split_name(person.name)}
    scores = [
        (
            not person_keys.isdisjoint(get_identifier_keys(other)),
            not loose_identifiers.isdisjoint(_get_loose_identifiers(other)),
            bool(words) and words == {*_split_name(other.name)},
            len(words & {*_split_name(other.name)}) > 1 and not has_conflicting_names(person, other),
        )
        for other in known_people
    ]
    best_score = max(scores, default=())
    return [index for index, score in enumerate(scores) if score == best_score and any(score)]


def format_person_label(person: PersonIdentity) -> str:
    """Return the name of `person` and one identifier, by which a user can find them in a file."""
    identifier = person.email or person.username or person.student_number or person.lms_id
    return f"{person.name} ({identifier})" if person.name and identifier else person.name or identifier


def _match_by_identifier(
    row: PersonIdentity,
    known_people: Sequence[PersonIdentity],
    indices_by_key: dict[IdentifierKey, set[int]],
    dropped_indices: Collection[int],
) -> PersonMatch:
    """Match `row` to the one person who has all of its known identifiers, unless the rest conflicts."""
    index_sets = [indices_by_key[key] for key in get_identifier_keys(row) if key in indices_by_key]
    if not index_sets:
        return PersonMatch()
    active_sets = [{index for index in indices if index not in dropped_indices} for indices in index_sets]
    index_sets = [indices for indices in active_sets if indices] or index_sets
    common_indices = set.intersection(*index_sets)
    if len(common_indices) != 1:
        labels = [format_person_label(known_people[index]) for index in sorted(set.union(*index_sets))[:2]]
        return PersonMatch(ambiguity=f"matches both {' and '.join(labels)}")
    (index,) = common_indices
    differing_fields = list_differing_identifiers(row, known_people[index])
    # Relatives may share an email address and a surname, so any conflict in the names counts for them.
    shares_email_only = all(
        field == "email" for field, _ in get_identifier_keys(row) & get_identifier_keys(known_people[index])
    )
    has_other_name = has_conflicting_names if shares_email_only else has_disjoint_names
    if len(differing_fields) >= len(index_sets) and has_other_name(row, known_people[index]):
        field_label = ROSTER_FIELD_LABELS[differing_fields[0]].lower()
        label = format_person_label(known_people[index])
        return PersonMatch(ambiguity=f"shares an id with {label}, but has a different name and {field_label}")
    return PersonMatch(index)


def _find_unique_pairs(
    rows: Sequence[PersonIdentity],
    known_people: Sequence[PersonIdentity],
    get_keys: Callable[[PersonIdentity], set[str]],
) -> list[tuple[int, int]]:
    """Return each row index and known index that share a key with each other and with nobody else."""
    indices_by_key: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, people in enumerate((rows, known_people)):
        for index, person in enumerate(people):
            for key in get_keys(person):
                indices_by_key[key][side].append(index)
    pairs = {
        (row_indices[0], known_indices[0])
        for row_indices, known_indices in indices_by_key.values()
        if len(row_indices) == len(known_indices) == 1
    }
    row_counts = Counter(row_index for row_index, _ in pairs)
    known_counts = Counter(known_index for _, known_index in pairs)
    return [
        (row_index, known_index)
        for row_index, known_index in pairs
        if row_counts[row_index] == known_counts[known_index] == 1
    ]


def _is_compatible(row: PersonIdentity, person: PersonIdentity) -> bool:
    return not list_differing_identifiers(row, person) and not has_disjoint_names(row, person)


def _get_loose_identifiers(person: PersonIdentity) -> set[str]:
    """Return the student number, username and email of `person` without leading zeros and domains.

    Spreadsheets remove leading zeros, and the local part of an address is often the username or the number.
    """
    values = (person.student_number, person.username.partition("@")[0], person.email.partition("@")[0])
    return {_normalise_identifier(value) for value in values if value}


def _get_name_keys(person: PersonIdentity) -> set[str]:
    return {" ".join(sorted(_split_name(person.name)))} - {""}


def _normalise_identifier(identifier: str) -> str:
    return identifier.casefold().lstrip("0") or "0"


def _split_name(name: str) -> list[str]:
    without_accents = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return re.findall(r"[^\s,.-]+", without_accents.casefold())
