"""Parsing of a solution file: the role of each column, the ids and the public/private split."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlcore.exceptions import InvalidSolution, Problem, reraise_as
from mlcore.formatting import format_count, format_quoted_list
from mlcore.ids import IdIndex, parse_ids
from mlcore.submission.numbers import report_empty_values
from mlcore.tables import ReadHints, Source, Table, arrays, is_unnamed, normalise_name, read_table
from mlcore.tables.annotation_rows import SUMMARY_LABELS
from mlcore.tables.numbers import FRACTION_PATTERN, is_number

PUBLIC, PRIVATE, IGNORED = range(3)
USAGE_NAMES = ("Public", "Private", "Ignored")
ID_NAME_PATTERN = re.compile(r"(?i:(.*[\W_])?(id|index|file|filename))|.*[a-z](Id|ID)")
GROUP_NAMES = frozenset({"group", "groups", "groupid"})
MISSING_HEADER_MESSAGE = "The answer key needs a header, such as 'Id,Label'."
_USAGE_CODES = {"public": PUBLIC, "private": PRIVATE, "ignored": IGNORED, "ignore": IGNORED}
_USAGE_CODES |= {"publictest": PUBLIC, "privatetest": PRIVATE}


@dataclass(frozen=True)
class SolutionFile:
    """A parsed solution file. `id_column`, `targets` and `group_column` are column indices of `table`."""

    table: Table
    id_column: int
    targets: list[int]
    group_column: int | None
    ids: IdIndex
    groups: np.ndarray | None
    # PUBLIC, PRIVATE or IGNORED for each row, or None if the file has no Usage column.
    usage: np.ndarray | None


def read_solution(source: Source, encoding: str | None = None) -> SolutionFile:
    """Read `source` and validate its columns, ids and Usage values. Raises `InvalidSolution`."""
    hints = ReadHints(
        names=frozenset({"usage"}), is_data_row=lambda row: is_number(row[0]), encoding=encoding
    )
    with reraise_as(InvalidSolution):
        table = read_table(source, hints)
    if not table.has_header or _is_header_a_test_row(table):
        raise InvalidSolution.from_problem("missing_columns", MISSING_HEADER_MESSAGE)
    if not len(table):
        raise InvalidSolution.from_problem("empty_values", "The answer key has no rows under its header.")
    id_column, targets, group_column, usage_column = _assign_columns(table)
    used_columns = [
        id_column,
        *targets,
        *(column for column in (group_column, usage_column) if column is not None),
    ]
    if problems := [problem for column in used_columns for problem in find_empty_values(table, column)]:
        raise InvalidSolution(problems)
    ids = IdIndex(parse_ids(table.columns[id_column]))
    problems = [] if ids.is_unique() else [_report_duplicate_ids(table, id_column, ids)]
    problems += [] if ids.is_integer else _find_stray_rows(table, id_column)
    usage = None if usage_column is None else _read_usage(table, usage_column, problems)
    if problems:
        raise InvalidSolution(problems)
    groups = None if group_column is None else arrays.factorize_column(table.columns[group_column])[1]
    return SolutionFile(table, id_column, targets, group_column, ids, groups, usage)


def _is_header_a_test_row(table: Table) -> bool:
    """Return whether the header is data, such as 'img_01.jpg,cat', which the test set would lose."""
    if len(table.names) < 2 or not any(map(str.isdigit, table.names[0])) or is_unnamed(table.names[0]):
        return False
    return is_number(table.names[1]) or table.names[1] in arrays.to_strings(table.columns[1][:1000])


def _assign_columns(table: Table) -> tuple[int, list[int], int | None, int | None]:
    """Return the indices of the id column, the target columns, the group column and the Usage column."""
    names = [normalise_name(name) for name in table.names]
    if duplicate_names := [name for name, count in Counter(table.names).items() if name and count > 1]:
        raise InvalidSolution.from_problem(
            "ambiguous_columns", f"Several columns are named {format_quoted_list(duplicate_names)}."
        )
    usage_column = names.index("usage") if "usage" in names else None
    remaining = [column for column in range(len(names)) if column != usage_column]
    if len(named_columns := [column for column in remaining if not is_unnamed(table.names[column])]) >= 2:
        remaining = named_columns
    group_columns = [column for column in remaining if names[column] in GROUP_NAMES]
    # With only two columns, one named 'group' is the target.
    group_column = group_columns[0] if group_columns and len(remaining) > 2 else None
    remaining = [column for column in remaining if column != group_column]
    if len(remaining) < 2:
        raise InvalidSolution.from_problem(
            "missing_columns",
            f"The answer key needs an id column and a target, but it has {format_quoted_list(table.names)}.",
        )
    id_column = guess_id_column(table, remaining)
    id_column = remaining[0] if id_column is None else id_column
    return id_column, [column for column in remaining if column != id_column], group_column, usage_column


def guess_id_column(table: Table, candidates: list[int]) -> int | None:
    """Return the index of the likely id column among `candidates`, or None.

    That is the column named 'id', or else a column of distinct values that has an id-like name or comes
    first.
    """
    if exact_matches := [column for column in candidates if normalise_name(table.names[column]) == "id"]:
        return exact_matches[0]
    name_matches = [column for column in candidates if ID_NAME_PATTERN.fullmatch(table.names[column])]
    if name_matches[:1] == candidates[:1]:
        return candidates[0]
    for column in name_matches + candidates[:2]:
        cells = table.columns[column]
        has_fractions = arrays.match_pattern(cells[:100], FRACTION_PATTERN).any()
        # A column with a few duplicates is an invalid id column, not a target.
        if not has_fractions and len(cells.unique()) > 0.9 * len(table):
            return column
    return None


def find_empty_values(table: Table, column: int) -> Iterator[Problem]:
    """Yield an `empty_values` problem if `column` of `table` has nulls."""
    if table.columns[column].null_count:
        yield report_empty_values(table, column, np.flatnonzero(arrays.get_null_mask(table.columns[column])))


def _find_stray_rows(table: Table, column: int) -> list[Problem]:
    """Report rows of totals and repeated headers, which would otherwise be scored as test rows."""
    cells = table.columns[column]
    has_numeric_ids = arrays.match_pattern(cells[:9], "[0-9]+").any()
    rows = np.flatnonzero(~arrays.match_pattern(cells, "[0-9]+"))[:4].tolist() if has_numeric_ids else []
    if not 0 < len(rows) <= min(3, len(table) // 10):
        stray_labels = {*SUMMARY_LABELS, normalise_name(table.names[column])}
        edge_rows = sorted({0, len(table) - 1})
        rows = [row for row in edge_rows if normalise_name(cells[row].as_py()) in stray_labels]
    if not rows:
        return []
    message = f"Unlike the other rows, {table.cite_cells(column, np.asarray(rows))} has no id."
    return [Problem("stray_rows", f"{message} Remove any totals, notes and repeated headers.")]


def _report_duplicate_ids(table: Table, column: int, ids: IdIndex) -> Problem:
    rows = np.flatnonzero(ids.find_rows(ids.values) != np.arange(len(ids)))
    subject = format_count(len(rows), "row repeats", "rows repeat")
    return Problem(
        "duplicate_ids",
        f"{subject} an earlier id in {table.describe_column(column)}, "
        f"such as {table.cite_cells(column, rows)}. Each row needs a unique id.",
    )


def _read_usage(table: Table, column: int, problems: list[Problem]) -> np.ndarray:
    """Return the usage code of each row, appending any error to `problems`."""
    distinct_values, value_indices = arrays.factorize_column(table.columns[column])
    codes = [_USAGE_CODES.get(normalise_name(value), -1) for value in distinct_values.to_pylist()]
    usage = np.array(codes, np.int8)[value_indices]
    if len(invalid_rows := np.flatnonzero(usage < 0)):
        cells = table.cite_cells(column, invalid_rows)
        problems.append(Problem("unknown_usage", f"Usage must be Public, Private or Ignored, not {cells}."))
    elif not (usage == PUBLIC).any():
        problems.append(
            Problem("empty_split", "No row's Usage is Public, so there would be no public score.")
        )
    return usage
