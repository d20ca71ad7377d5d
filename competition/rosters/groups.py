"""Select the groups that are teams, for a file in which a student has several groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from competition.rosters.headers import is_group_list_title
from competition.rosters.matching import IdentifierKey, get_identifier_keys
from competition.rosters.rows import ROSTER_EXPORT_TITLES, RosterRow, parse_roster_rows
from competition.rosters.sheet import RosterSheet
from competition.rosters.validation import RosterProblems
from mlcore import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value

WILDCARD = "*"
_MAX_QUOTED_GROUPS = 40
_SEPARATOR = re.compile(r" ?[,;] ?")
_FIRST_WORD = re.compile(r"[^\W\d_]+[ _-]?")


@dataclass(frozen=True)
class GroupChoice:
    """A group, or a set of groups with a common prefix, that the instructor can select as teams."""

    name: str
    """A group's name, or a prefix of several names followed by `WILDCARD`."""
    student_count: int


def list_group_choices(sheet: RosterSheet) -> list[GroupChoice]:
    """Return the groups that can be selected as teams, prefixes first, or [] if no student has several."""
    rows = [row for row in parse_roster_rows(sheet) if not row.skip_reason]
    groups_by_cell = _split_cells(sheet, rows)
    groups_by_student: dict[frozenset[IdentifierKey] | int, set[str]] = defaultdict(set)
    for row in rows:
        student = frozenset(get_identifier_keys(row.person)) or row.line
        groups_by_student[student].update(groups_by_cell[row.person.group])
    if all(len({*map(str.casefold, groups)}) < 2 for groups in groups_by_student.values()):
        return []
    counts = Counter(group for groups in groups_by_student.values() for group in groups)
    groups_by_prefix = defaultdict(list)
    for group in counts:
        if prefix := _FIRST_WORD.match(group):
            groups_by_prefix[prefix[0]].append(group)
    prefixes = [
        GroupChoice(prefix + WILDCARD, sum(counts[group] for group in groups))
        for prefix, groups in sorted(groups_by_prefix.items())
        if 1 < len(groups) < len(counts)
    ]
    return [*prefixes, *(GroupChoice(*item) for item in sorted(counts.items()))]


def select_team_groups(
    sheet: RosterSheet, rows: list[RosterRow], team_groups: Collection[str], problems: RosterProblems
) -> list[RosterRow]:
    """Return `rows`, each with the one of its groups that `team_groups` names, or with no group.

    Raise `InvalidFile` if a cell lists several groups and `team_groups` is empty. A row with several of
    `team_groups`, and a name in `team_groups` that matches no group, are added to `problems`.
    """
    groups_by_cell = _split_cells(sheet, rows)
    all_groups = sorted({group for groups in groups_by_cell.values() for group in groups})
    if not team_groups:
        if row := next((row for row in rows if len(groups_by_cell[row.person.group]) > 1), None):
            raise InvalidFile.from_problem(
                "several_groups",
                f"Line {row.line} has several groups: {quote_value(row.person.group)}. "
                f"Choose which groups are teams, among {format_quoted_list(all_groups, _MAX_QUOTED_GROUPS)}.",
            )
        return rows
    selected: set[str] = set()
    for name in team_groups:
        selected.update(matches := [group for group in all_groups if _is_name_match(group, name)])
        if not matches:
            problems.add("unknown_group", f"The file has no group {quote_value(name)}.")
    selected_rows = []
    for row in rows:
        teams = [group for group in groups_by_cell[row.person.group] if group in selected]
        if len(teams) > 1:
            problems.add(
                "several_groups", f"Line {row.line} is in several teams: {format_quoted_list(teams)}."
            )
        selected_rows.append(replace(row, person=replace(row.person, group=teams[0] if teams else "")))
    return selected_rows


def _split_cells(sheet: RosterSheet, rows: list[RosterRow]) -> dict[str, list[str]]:
    """Map each distinct group cell of `rows` to the group names in it.

    Under a plural title, as in Moodle, a cell is a list. Under any other title, 'Lee, Park' may be one name,
    so cells are split only if two of them share a part. Each whole cell then remains a choice too.
    """
    cells = {row.person.group for row in rows}
    parts_by_cell = {cell: [*filter(None, dict.fromkeys(_SEPARATOR.split(cell)))] for cell in cells}
    if "group" in sheet.columns and is_group_list_title(sheet.titles[sheet.columns["group"]]):
        return parts_by_cell
    part_counts = Counter(part for parts in parts_by_cell.values() for part in parts)
    if sheet.titles != ROSTER_EXPORT_TITLES and max(part_counts.values(), default=0) > 1:
        return {cell: [*parts, cell] if len(parts) > 1 else parts for cell, parts in parts_by_cell.items()}
    return {cell: [cell] if cell else [] for cell in cells}


def _is_name_match(group: str, name: str) -> bool:
    group, name = group.casefold(), name.casefold()
    return group == name or (name.endswith(WILDCARD) and group.startswith(name.removesuffix(WILDCARD)))
