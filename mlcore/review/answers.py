"""Decides whether a column holds the answers to given rows of an answer key."""

import numpy as np

from mlcore.classes import UNKNOWN
from mlcore.metrics import Input
from mlcore.metrics.classification import compute_adjusted_rand, compute_kappa
from mlcore.scoring.answer_key import AnswerKey
from mlcore.tables import Table, arrays, normalise_name
from mlcore.tables.numbers import is_number, read_numbers

MIN_COMPARED_ROWS = 20
# In fewer rows, a column that is not named as the target may equal the answers by chance.
_MIN_ROWS_WITHOUT_TARGET_NAME = 10
_MIN_AGREEMENT = 0.95


def get_truths(key: AnswerKey, key_rows: np.ndarray) -> np.ndarray:
    """Return the answers to `key_rows`, with a row for each target."""
    return key.truth[key_rows].reshape(len(key_rows), -1).T


def is_named_as_target(key: AnswerKey, name: str) -> bool:
    """Return whether `name` is that of a target column of `key`, ignoring letter case and punctuation."""
    return normalise_name(name) in map(normalise_name, key.target_columns)


def is_answer_column(key: AnswerKey, table: Table, column: int, truths: np.ndarray) -> bool:
    """Return whether `column` of `table` equals one of `truths` in nearly all rows.

    Agreement is corrected for chance, so a sample submission of the majority class does not count.
    """
    if len(table) < _MIN_ROWS_WITHOUT_TARGET_NAME and not is_named_as_target(key, table.names[column]):
        return False
    is_filled = ~arrays.get_null_mask(table.columns[column])
    if np.count_nonzero(is_filled) >= MIN_COMPARED_ROWS:  # The labels may have been left in only some rows.
        table, truths, column = table.keep_columns([column]).keep_rows(is_filled), truths[:, is_filled], 0
    if key.metric.input is Input.NUMBERS:
        if not any(map(is_number, arrays.to_strings(table.columns[column][:MIN_COMPARED_ROWS]))):
            return False
        values = read_numbers(table, column).values
        return any(_are_nearly_equal(values, truth) for truth in truths)
    cells = table.get_strings(column)
    distinct_values, value_codes = arrays.factorize_column(cells)
    if len(distinct_values) < 2 or len(distinct_values) > 3 * (int(truths.max()) + 1) + 3:
        return False
    # Any two columns of unique values form the same clusters.
    has_repeats = len(distinct_values) <= len(table) / 2
    if (
        has_repeats
        and (is_named_as_target(key, table.names[column]) or not key.classes)
        and any(compute_adjusted_rand(truth, value_codes + 1) > _MIN_AGREEMENT for truth in truths)
    ):
        return bool(np.ptp(truths) > 0)  # The classes are equal but renamed, for example to numbers.
    if not key.classes:
        return False
    if (
        class_code := key.schema.classes.get_code(table.names[column])
    ) != UNKNOWN and key.schema.has_class_columns:
        return (
            compute_adjusted_rand(truths[0] == class_code, value_codes + 1) == 1
            and len(table) >= MIN_COMPARED_ROWS
        )
    class_codes = key.schema.classes.encode(cells)[0]
    return any(compute_kappa(truth + 1, class_codes + 1) > _MIN_AGREEMENT for truth in truths)


def _are_nearly_equal(values: np.ndarray, truth: np.ndarray) -> bool:
    # Rows at the median, often zero, would agree with a constant column.
    is_off_median = truth != np.median(truth)
    if not is_off_median.any():
        return False
    is_close = np.abs(values - truth) < 0.02 * np.median(np.abs(truth - np.median(truth))[is_off_median])
    return bool(min(is_close.mean(), is_close[is_off_median].mean()) > _MIN_AGREEMENT)
