"""Reading of prediction columns that hold labels, free text, rankings or clusters."""

from collections.abc import Callable
from difflib import get_close_matches

import numpy as np
import pyarrow.compute as pc

from mlcore.classes import UNKNOWN, ClassList, normalise_label, parse_numeric_label
from mlcore.exceptions import Problem
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.submission.numbers import MISSING_VALUE_WORDS, get_formatting_advice, report_empty_values
from mlcore.submission.schema import SubmissionSchema
from mlcore.tables import Table, arrays
from mlcore.tables.numbers import FRACTION_PATTERN, is_number

type AnswerEncoder = Callable[[arrays.Column], np.ndarray]


def read_labels(
    table: Table, column: int, classes: ClassList, notes: list[str], problems: list[Problem]
) -> np.ndarray:
    """Return the class code of each cell of `column`, appending to `notes` and `problems`."""
    cells = table.get_strings(column)
    codes, inexact_rows = classes.encode(cells)
    if not len(inexact_rows):
        return codes
    is_empty = _check_empty_values(table, column, problems)
    if len(rows := np.flatnonzero((codes == UNKNOWN) & ~is_empty)):
        problems.append(_report_unknown_labels(table, column, rows, table.get_cell(column, rows[0]), classes))
    elif not is_empty.any():
        row = int(inexact_rows[0])
        label, class_name = table.get_cell(column, row), classes.names[int(codes[row])]
        notes.append(f"Read labels such as {quote_value(label)} as {quote_value(class_name)}.")
    return codes


def read_free_text(
    table: Table, column: int, encode_answers: AnswerEncoder, problems: list[Problem]
) -> np.ndarray:
    """Return the code of each answer in `column`. Only an empty cell is a problem, and no note is added."""
    _check_empty_values(table, column, problems)
    return encode_answers(table.get_strings(column))


def read_rankings(
    table: Table,
    column: int,
    schema: SubmissionSchema,
    notes: list[str],
    problems: list[Problem],
    encode_answers: AnswerEncoder | None,
) -> np.ndarray:
    """Return the ranked labels in `column` as codes of shape (rows, depth), padded with `UNKNOWN`.

    `encode_answers` encodes free-text labels in place of the classes of `schema`.
    """
    depth, cells = schema.metric.depth, arrays.combine_chunks(table.get_strings(column))
    _check_empty_values(table, column, problems)
    if schema.label_separator == " ":
        label_lists = pc.utf8_split_whitespace(cells, max_splits=depth)
    else:
        label_lists = pc.split_pattern(cells, schema.label_separator, max_splits=depth)
    lengths = arrays.to_numpy(pc.list_value_length(label_lists))
    if lengths.max() > depth:
        notes.append(f"Only the first {depth} labels of each row count.")
    labels = arrays.strip_whitespace(pc.list_flatten(pc.list_slice(label_lists, 0, depth)))
    codes = encode_answers(labels) if encode_answers else schema.classes.encode(labels)[0]
    is_filled = np.arange(depth) < lengths[:, None]
    if len(unknown_indices := np.flatnonzero(codes == UNKNOWN)):
        rows = np.unique(np.nonzero(is_filled)[0][unknown_indices])
        example, cell = labels[unknown_indices[0]].as_py() or "", table.get_cell(column, rows[0])
        advice = schema.describe_format() if "," in example or get_formatting_advice(cell) else ""
        problems.append(_report_unknown_labels(table, column, rows, example, schema.classes, advice))
    ranked = np.full(is_filled.shape, UNKNOWN, np.int32)
    ranked[is_filled] = codes
    return ranked


def read_clusters(table: Table, column: int, problems: list[Problem]) -> np.ndarray:
    """Return a code for each cell of `column`, equal for the cells that name the same cluster."""
    _check_empty_values(table, column, problems)
    names, name_indices = arrays.factorize_column(table.get_strings(column))
    # A few distinct fractions may be names, such as cluster centres. Mostly distinct fractions are scores.
    is_mostly_distinct = len(names) > len(table) / 2
    is_invalid = arrays.match_pattern(
        names, f"(?i:nan)|{FRACTION_PATTERN}" if is_mostly_distinct else "(?i:nan)"
    )
    if len(rows := np.flatnonzero(np.append(is_invalid, False)[name_indices])):
        advice = "Give each row the name or number of its cluster, as predict or labels_ does."
        description = table.describe_invalid_cells(column, rows, "not a cluster")
        problems.append(Problem("unknown_label", f"{description} {advice}"))
    _, codes = arrays.factorize_column(arrays.from_strings([*map(normalise_label, names.to_pylist()), ""]))
    return codes[name_indices]


def _check_empty_values(table: Table, column: int, problems: list[Problem]) -> np.ndarray:
    """Return the null mask of `column`, and append a problem if it has nulls."""
    is_empty = arrays.get_null_mask(table.columns[column])
    if is_empty.any():
        problems.append(report_empty_values(table, column, np.flatnonzero(is_empty)))
    return is_empty


def _report_unknown_labels(
    table: Table, column: int, rows: np.ndarray, example: str, classes: ClassList, advice: str = ""
) -> Problem:
    if not advice:
        class_names = format_quoted_list(classes.names)
        advice = f"The classes are {class_names}. {_get_label_advice(example, classes)}".strip()
    description = table.describe_invalid_cells(column, rows, "not among the classes")
    return Problem("unknown_label", f"{description} {advice}")


def _get_label_advice(label: str, classes: ClassList) -> str:
    number = parse_numeric_label(label)
    if number is not None and number == int(number):
        if classes.is_numeric:
            return "Are your class numbers shifted, or encoded differently?"
        return "These are class numbers: convert them back to names, as LabelEncoder.inverse_transform does."
    if label.casefold() in MISSING_VALUE_WORDS:
        return "A missing prediction is not allowed: give your best guess."
    if is_number(label):
        return (
            "These look like probabilities or scores, but a class is needed: use predict, not predict_proba."
        )
    if advice := get_formatting_advice(label):
        return advice
    suggestions = get_close_matches(label[:100], classes.names[:2000], n=1)
    return f"Did you mean {quote_value(suggestions[0])}?" if suggestions else ""
