"""Matching of a submission's rows to the answer key by id, and diagnosis of ids that do not match."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from mlcore.exceptions import Problem
from mlcore.formatting import MAX_EXAMPLES, format_count, format_list, quote_value
from mlcore.ids import IdIndex, normalise_ids
from mlcore.submission.column_matching import is_row_number_column
from mlcore.submission.numbers import get_formatting_advice, report_empty_values
from mlcore.tables import Table, arrays


def match_rows(
    table: Table, column: int, ids: IdIndex, notes: list[str], problems: list[Problem]
) -> np.ndarray | None:
    """Return the row of `table` for each of `ids`, given the index of its id `column`.

    Returns None if the rows are already in order, or if the ids do not match, which appends to `problems`.
    """
    file_ids = ids.convert_column(table.columns[column])
    if ids.is_equal(file_ids):
        return None
    if (order := ids.find_permutation(file_ids)) is not None:
        return order
    if index := ids.normalised:
        normalised = normalise_ids(file_ids)
        if index.is_equal(normalised) or (order := index.find_permutation(normalised)) is not None:
            notes.append("Matched ids whose accents or times are written another way.")
            return order
    problems.extend(_find_id_problems(table, column, file_ids, ids))
    return None


def _find_id_problems(table: Table, column: int, file_ids: arrays.Column, ids: IdIndex) -> Iterator[Problem]:
    rows = ids.find_rows(file_ids)
    is_empty = arrays.get_null_mask(table.columns[column])
    id_counts = np.bincount(rows[rows >= 0], minlength=len(ids))
    # Sorted by id, because the row order of the solution file may correlate with its labels or split.
    missing_rows = ids.sort_order[id_counts[ids.sort_order] == 0]
    if is_empty.any():
        yield report_empty_values(table, column, np.flatnonzero(is_empty))
    if len(unknown_rows := np.flatnonzero((rows < 0) & ~is_empty)):
        yield Problem(
            "unknown_ids",
            f"{format_count(len(unknown_rows), 'id is', 'ids are')} not in the test set, such as "
            f"{table.cite_cells(column, unknown_rows)}. "
            f"{_explain_unknown_id(table, column, int(unknown_rows[0]), file_ids, ids, missing_rows)}",
        )
    if duplicate_count := int((id_counts > 1).sum()):
        row = int(np.flatnonzero((rows >= 0) & (id_counts[rows] > 1))[0])
        lines = table.cite_lines(np.flatnonzero(rows == rows[row]))
        duplicate_advice = " Were several runs appended to one file?" if id_counts.min() > 1 else ""
        yield Problem(
            "duplicate_ids",
            f"{format_count(duplicate_count, 'id appears', 'ids appear')} more than once, such as "
            f"{quote_value(table.get_cell(column, row))} on {lines}. "
            f"Keep one row for each id.{duplicate_advice}",
        )
    if len(missing_rows):
        examples = arrays.take_rows(ids.values, missing_rows[:MAX_EXAMPLES]).to_pylist()
        example_list = format_list(
            examples if ids.is_integer else [quote_value(example) for example in examples]
        )
        missing_advice = (
            "" if len(unknown_rows) else " Predict every test row, and do not drop rows with missing values."
        )
        verb = "is" if len(missing_rows) == 1 else "are"
        yield Problem(
            "missing_ids",
            f"{len(missing_rows):,} of {len(ids):,} ids {verb} missing, "
            f"such as {example_list}.{missing_advice}",
        )


def _explain_unknown_id(
    table: Table, column: int, row: int, file_ids: arrays.Column, ids: IdIndex, missing_rows: np.ndarray
) -> str:
    """Return advice on why the id in `row` is unknown, given the answer key's `missing_rows`."""
    unknown_id = table.get_cell(column, row)
    if ids.is_integer and len(file_ids) == len(ids) and not file_ids.null_count:
        shifts = np.sort(arrays.to_numpy(file_ids)) - arrays.to_numpy(ids.values)[ids.sort_order]
        if abs(shifts[0]) == 1 and (shifts == shifts[0]).all():
            correction = "subtract 1 from" if shifts[0] > 0 else "add 1 to"
            return f"The ids are shifted by one: {correction} each, or copy them from the test file."
    missing_ids = arrays.to_strings(arrays.take_rows(ids.values, missing_rows[:20_000]))
    for unicode_form in ("NFC", "NFD"):
        if unicodedata.normalize(unicode_form, unknown_id) in missing_ids:
            call = f"unicodedata.normalize('{unicode_form}', id)"
            return f"The accents are encoded another way: apply {call} to each."
    for expected_id in missing_ids:
        if _get_id_stem(expected_id) == _get_id_stem(unknown_id):
            return (
                f"The test set spells it {quote_value(expected_id)}. Copy the ids exactly, "
                "and read them as text (dtype=str in pandas) so that they keep their zeros."
            )
    if len(missing_rows) and is_row_number_column(table.columns[column]):
        return "These are row numbers. Use the ids from the test file instead."
    return get_formatting_advice(unknown_id) or "Copy the ids from the test file, and predict only its rows."


def _get_id_stem(file_id: str) -> str:
    """Return `file_id` without its directory, extension, time 00:00:00, leading zeros and case."""
    name = file_id.replace("\\", "/").rpartition("/")[2]
    return re.sub(r"(\.[a-z]\w{1,3}|[ t]00:00:00)$", "", name.casefold()).lstrip("0")
