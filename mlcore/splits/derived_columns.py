"""Finds feature columns that were computed from the target, and so leak it."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from mlcore.metrics.regression import compute_pearson, compute_spearman
from mlcore.splits.row_identity import hash_rows, try_read_floats
from mlcore.tables import Table, arrays

_MIN_ROWS = 30
# The minimum number of rows that differ from the most common value of a column or of the target.
_MIN_UNCOMMON_ROWS = 10
_MIN_RANK_CORRELATION = 0.9999
_MIN_LINEAR_CORRELATION = 0.999_999
_MAX_CANDIDATE_TERMS = 200
_MAX_TERMS = 4
# A number with a currency or a unit, such as '$208,500' or '208.5k'.
_AMOUNT_PATTERN = r"[^0-9.-]{0,4}-?[0-9][0-9,]*(\.[0-9]+)?[^0-9]{0,6}"


def find_derived_columns(
    table: Table,
    columns: Sequence[int],
    truth: np.ndarray,
    times: np.ndarray | None = None,
    time_column: int | None = None,
) -> list[int]:
    """Return those of `columns` from which `truth` can be derived, alone or as a sum or product.

    `truth` has a class code (integer) or a number (float) for each row, and the rows are in random order.
    A column that follows `times` as closely as it follows `truth` shares a trend with it, and does not count.
    Nor does `time_column`, or a column that identifies the series of a numeric forecast.
    """
    columns = [column for column in columns if column != time_column]
    if truth.dtype.kind != "f":
        derived = [column for column in columns if _is_label_determinant(table.columns[column], truth)]
        return derived or _find_class_indicators(table, columns, truth)
    columns = [column for column in columns if not _is_series_key(table, column, time_column, truth)]
    numeric_columns = {
        column: values for column in columns if (values := _read_amounts(table, column)) is not None
    }
    truth_codes = np.unique(truth, return_inverse=True)[1]
    derived = [
        column
        for column in columns
        if _is_label_determinant(table.columns[column], truth_codes)
        or (try_read_floats(table, column) is None and _is_binned_target(table.columns[column], truth, times))
        or (column in numeric_columns and _is_monotonic_function(numeric_columns[column], truth, times))
    ]
    other_columns = {column: values for column, values in numeric_columns.items() if column not in derived}
    logarithms = {
        column: np.log(values) for column, values in other_columns.items() if np.nanmin(values, initial=1) > 0
    }
    factors = _find_terms(logarithms, np.log(truth), tolerance=5e-3) if truth.min() > 0 else []
    # All terms of a sum are reported. Of factors such as area and price per area, only the last is.
    return sorted({*derived, *_find_terms(other_columns, truth, tolerance=1e-3), *factors[-1:]})


def _is_series_key(table: Table, column: int, time_column: int | None, truth: np.ndarray) -> bool:
    """Return whether `column` distinguishes rows with equal times, as the store does in a sales forecast."""
    if time_column is None or (series := _encode_categories(table.columns[column])) is None:
        return False
    times = arrays.factorize_column(table.columns[time_column])[1]
    repeat_count = len(table) - len(np.unique(times))
    is_unique = len(np.unique(hash_rows([times, series]))) == len(table)
    is_varying = len(np.unique(truth)) > len(np.unique(series))
    return is_unique and is_varying and repeat_count >= min(_MIN_ROWS, len(table) / 2)


def _read_amounts(table: Table, column: int) -> np.ndarray | None:
    """Return `column` as floats without currency or unit, with NaN if missing. None for other text."""
    if (values := try_read_floats(table, column)) is not None:
        return values
    distinct_values, codes = arrays.factorize_column(table.get_strings(column))
    if not len(distinct_values) or not arrays.match_pattern(distinct_values, _AMOUNT_PATTERN).all():
        return None
    digits = pc.replace_substring_regex(distinct_values, r"^[^0-9-]+|,|[^0-9]+$", "")
    return np.append(arrays.to_numpy(pc.cast(digits, "float64")), np.nan)[codes]


def _has_variation(codes: np.ndarray) -> bool:
    return len(codes) - int(np.unique(codes, return_counts=True)[1].max(initial=0)) >= _MIN_UNCOMMON_ROWS


def _encode_categories(cells: arrays.Column) -> np.ndarray | None:
    """Return a code for each cell, or None unless each value occurs in five rows on average."""
    values, codes = arrays.factorize_column(cells)
    return codes + 1 if len(cells) >= _MIN_ROWS and len(values) <= len(cells) / 5 else None


def _is_label_determinant(cells: arrays.Column, labels: np.ndarray) -> bool:
    """Return whether `cells` are categories, each of which occurs with only one of `labels`."""
    if (codes := _encode_categories(cells)) is None:
        return False
    label_by_code = np.zeros(codes.max() + 1, labels.dtype)
    label_by_code[codes] = labels
    return bool((label_by_code[codes] == labels).all()) and _has_variation(labels)


def _find_class_indicators(table: Table, columns: Sequence[int], labels: np.ndarray) -> list[int]:
    """Return the columns of a one-hot encoding of `labels`, which may omit one class."""
    class_by_column = {}
    for column in columns:
        codes = _encode_categories(table.columns[column])
        if codes is not None and codes.min() == 1 and codes.max() == 2:
            is_marked = codes == np.bincount(codes)[1:].argmin() + 1
            if np.array_equal(is_marked, labels == labels[is_marked][0]):
                class_by_column[column] = labels[is_marked][0]
    is_complete = len(set(class_by_column.values())) >= len(np.unique(labels)) - 1
    return list(class_by_column) if is_complete and _has_variation(labels) else []


def _is_binned_target(cells: arrays.Column, truth: np.ndarray, times: np.ndarray | None) -> bool:
    """Return whether each value of `cells` covers its own interval of `truth`, as 'cheap' does for prices."""
    if (codes := _encode_categories(cells)) is None or not _has_variation(codes):
        return False

    def is_contiguous(order_by: np.ndarray) -> bool:
        change_count = int(np.count_nonzero(np.diff(codes[np.argsort(order_by, kind="stable")])))
        return change_count < len(np.unique(codes))

    return is_contiguous(truth) and (times is None or not is_contiguous(times))


def _is_monotonic_function(values: np.ndarray, truth: np.ndarray, times: np.ndarray | None) -> bool:
    """Return whether `values` are `truth` scaled, transformed or rounded."""
    is_finite = np.isfinite(values)
    values, truth = values[is_finite], truth[is_finite]
    if not _has_variation(values) or not _has_variation(truth):
        return False
    # Rows with the most common value, often zero, agree in any two columns that are zero together.
    is_off_median = truth != np.median(truth)
    # If time explains the order of `values` as well as `truth` does, only a linear relation counts.
    if (
        times is not None
        and abs(compute_spearman(times[is_finite], values)) >= abs(compute_spearman(truth, values)) - 1e-9
    ):
        return (
            abs(compute_pearson(truth, values))
            > _MIN_LINEAR_CORRELATION
            > abs(compute_pearson(times[is_finite], values))
        )
    steps = np.diff(values[np.argsort(truth, kind="stable")])
    is_exact = bool((steps >= 0).all() or (steps <= 0).all())
    return (is_exact and np.ptp(values[is_off_median]) > 0) or (
        abs(compute_spearman(truth[is_off_median], values[is_off_median])) > _MIN_RANK_CORRELATION
    )


def _find_terms(numeric_columns: dict[int, np.ndarray], truth: np.ndarray, tolerance: float) -> list[int]:
    """Return the few `numeric_columns` whose sum or difference is `truth`, within `tolerance`."""
    columns = [column for column, values in numeric_columns.items() if np.isfinite(values).all()]
    columns = columns[:_MAX_CANDIDATE_TERMS]
    if len(columns) < 2 or len(truth) < max(_MIN_ROWS, 2 * len(columns)) or not _has_variation(truth):
        return []
    matrix = np.column_stack([numeric_columns[column] for column in columns])
    matrix, centred = matrix - matrix.mean(axis=0), truth - truth.mean()
    scales = np.where(matrix.std(axis=0) > 0, matrix.std(axis=0), 1)
    if not np.isfinite(scales).all():
        return []
    weights = np.linalg.lstsq(matrix / scales, centred)[0]
    terms = np.flatnonzero(np.abs(weights) > 0.01 * centred.std())
    if not 2 <= len(terms) <= _MAX_TERMS:
        return []
    residuals = centred - matrix[:, terms] @ np.sign(weights[terms])
    return [columns[term] for term in terms] if residuals.std() < tolerance * centred.std() else []
