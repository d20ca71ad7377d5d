"""Conversion of a submission file to predictions, reporting all of its problems at once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mlcore.classes import BOOLEAN_WORDS
from mlcore.exceptions import InvalidSubmission, Problem, reraise_as
from mlcore.formatting import format_count, quote_value
from mlcore.metrics import Input
from mlcore.submission.column_matching import ColumnMatcher
from mlcore.submission.labels import AnswerEncoder, read_clusters, read_free_text, read_labels, read_rankings
from mlcore.submission.numbers import read_bounded_numbers
from mlcore.submission.row_matching import match_rows
from mlcore.submission.schema import SubmissionSchema
from mlcore.tables import Source, Table, arrays, read_table
from mlcore.tables.encoding import describe_encoding
from mlcore.tables.numbers import is_exact_integer

# Probabilities written with six decimals miss a sum of 1 by less than this.
SUM_TOLERANCE = 1e-5
MAX_REPORTED_COLUMNS = 5


@dataclass(frozen=True)
class Predictions:
    """A validated submission. `notes` say what was assumed while reading it."""

    # In the answer key's row order, with the shape that the metric's `Input` describes.
    values: np.ndarray
    notes: list[str]


def read_predictions(
    source: Source, schema: SubmissionSchema, encode_answers: AnswerEncoder | None = None
) -> Predictions:
    """Read the submission `source` and validate it against `schema`. Raises `InvalidSubmission`.

    For a free-text `schema`, `encode_answers` returns the code of any label.
    """
    arrays.release_memory(len(schema.ids))
    with reraise_as(InvalidSubmission):
        table = _detect_pandas_header(read_table(source, schema.read_hints), schema)
    if not len(table):
        raise InvalidSubmission.from_problem(
            "missing_ids", f"The file has no rows under its header. {schema.describe_format()}"
        )
    notes: list[str] = list(table.notes)
    problems: list[Problem] = []
    matcher = ColumnMatcher(table, schema, notes, problems).match_columns()
    id_column = matcher.id_column
    order = None if id_column is None else match_rows(table, id_column, schema.ids, notes, problems)
    arrays.release_memory(len(table))
    values = _read_values(matcher, encode_answers) if matcher.value_columns else None
    if problems and (encoding_notes := describe_encoding(table.encoding)):
        problems[-1] = replace(
            problems[-1], message=f"{problems[-1].message} {encoding_notes[0]} Save it as UTF-8."
        )
    if problems or values is None:
        raise InvalidSubmission(problems)
    return Predictions(values if order is None else values.take(order, axis=0), notes)


def _detect_pandas_header(table: Table, schema: SubmissionSchema) -> Table:
    """Treat a first row '0,1,...' as pandas's default header if `table` has exactly one row too many."""
    if table.has_header or len(table) != len(schema.ids) + 1:
        return table
    names = [table.get_cell(column, 0) for column in range(len(table.names))]
    if names != [str(column) for column in range(len(names))]:
        return table
    return replace(table.keep_rows(np.arange(len(table)) > 0), names=names, has_header=True)


def _read_values(matcher: ColumnMatcher, encode_answers: AnswerEncoder | None) -> np.ndarray:
    """Read the matched prediction columns as the metric's input type, in the file's row order."""
    table, schema, notes, problems = matcher.table, matcher.schema, matcher.notes, matcher.problems
    first_column, input_type = matcher.value_columns[0], schema.metric.input
    if input_type is Input.LABELS and encode_answers:
        return read_free_text(table, first_column, encode_answers, problems)
    if input_type is Input.LABELS:
        return read_labels(table, first_column, schema.classes, notes, problems)
    if input_type is Input.CLUSTERS:
        return read_clusters(table, first_column, problems)
    if input_type is Input.RANKED_LABELS and not matcher.is_per_class:
        return read_rankings(table, first_column, schema, notes, problems, encode_answers)
    problem_count = len(problems)
    values = _read_numbers(matcher)
    if len(problems) > problem_count:
        return values
    if input_type is Input.RANKED_LABELS:
        return _rank_classes(values, schema, notes, problems)
    if matcher.is_per_class and input_type is Input.PROBABILITIES:
        _rescale_probabilities(values, table, notes, problems)
    if matcher.is_per_class and not schema.has_class_columns:
        title = table.describe_column(matcher.value_columns[1])
        notes.append(f"Read {title} as the positive class, {quote_value(schema.positive_class)}.")
        return values[:, 1].copy()
    return values


def _read_numbers(matcher: ColumnMatcher) -> np.ndarray:
    table, schema = matcher.table, matcher.schema
    if schema.positive_class in ("1", "True") and schema.classes.is_boolean:
        table = _convert_booleans_to_numbers(table, matcher.value_columns, schema)
    if len(matcher.value_columns) == 1:
        return read_bounded_numbers(table, matcher.value_columns[0], schema.bounds, matcher.problems)
    value_arrays = [table.columns[column] for column in matcher.value_columns]
    if all(array.type == pa.float64() and not array.null_count for array in value_arrays):
        values = arrays.to_matrix(value_arrays)
        if not schema.bounds.is_out_of_range(np.array([values.min(), values.max()])).any():
            return values
    values, invalid_count = np.empty((len(table), len(value_arrays))), 0
    for position, column in enumerate(matcher.value_columns):
        column_problems: list[Problem] = []
        values[:, position] = read_bounded_numbers(table, column, schema.bounds, column_problems)
        invalid_count += bool(column_problems)
        # After `MAX_REPORTED_COLUMNS` invalid columns, only problem codes that are new are reported.
        if invalid_count > MAX_REPORTED_COLUMNS:
            reported_codes = {problem.code for problem in matcher.problems}
            column_problems = [problem for problem in column_problems if problem.code not in reported_codes]
        matcher.problems.extend(column_problems)
    return values


def _convert_booleans_to_numbers(table: Table, value_columns: list[int], schema: SubmissionSchema) -> Table:
    columns = list(table.columns)
    for column in value_columns:
        if columns[column].type == pa.string() and table.get_cell(column, 0).casefold() in BOOLEAN_WORDS:
            codes, _ = schema.classes.encode(columns[column])
            if codes.min() >= 0:
                columns[column] = arrays.from_numpy(codes.astype(float))
    return replace(table, columns=columns)


def _rank_classes(
    scores: np.ndarray, schema: SubmissionSchema, notes: list[str], problems: list[Problem]
) -> np.ndarray:
    """Return the codes of each row's highest-scoring classes, given one column of `scores` per class."""
    order = np.argsort(scores, axis=1, kind="stable")
    first_row_values = np.unique(scores[0])
    could_be_ranks = len(first_row_values) == len(schema.classes) and is_exact_integer(first_row_values).all()
    if could_be_ranks and (np.take_along_axis(scores, order, axis=1) == first_row_values).all():
        message = "Every row has the same whole numbers, which could be scores, ranks or classes."
        problems.append(Problem("ambiguous_columns", f"{message} {schema.describe_format()}"))
    notes.append("Ranked the classes of each row by their columns' values.")
    # Among equal values the later class comes first, as in scikit-learn.
    return order[:, ::-1][:, : schema.metric.depth].copy()


def _rescale_probabilities(
    values: np.ndarray, table: Table, notes: list[str], problems: list[Problem]
) -> None:
    """Rescale the rows of `values` in place to sum to 1. Otherwise a row of ones would score perfectly."""
    sums = np.einsum("ij->i", values)
    if sums.min() >= 1 - SUM_TOLERANCE and sums.max() <= 1 + SUM_TOLERANCE:
        return
    values.clip(0, 1, out=values)
    sums = np.einsum("ij->i", values)
    if len(rows := np.flatnonzero(sums == 0)):
        message = f"Every probability is 0 on {table.cite_lines(rows)}. Each row should sum to 1."
        problems.append(Problem("out_of_range", message))
        return
    values /= sums[:, None]
    rescaled_count = int((np.abs(sums - 1) > SUM_TOLERANCE).sum())
    notes.append(f"Rescaled {format_count(rescaled_count, 'row')} of probabilities to sum to 1.")
