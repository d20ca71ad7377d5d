"""Pairs the rows of a data file with the rows of an answer key, by id or by order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlcore.review.answers import MIN_COMPARED_ROWS
from mlcore.review.scanned_table import ScannedTable
from mlcore.scoring.answer_key import AnswerKey
from mlcore.splits.sampling import sample_row_indexes, take_table_rows
from mlcore.tables import Table, normalise_name


@dataclass(frozen=True)
class RowPairing:
    """A random sample of the rows of `table_name` that may be test rows."""

    table_name: str
    table: Table
    # The key's row for each row of `table`.
    key_rows: np.ndarray
    # None if the rows are paired by their order.
    id_column: int | None
    # The number of paired rows before sampling.
    row_count: int

    @property
    def content_columns(self) -> list[int]:
        return [column for column in range(len(self.table.names)) if column != self.id_column]


def list_id_candidates(key: AnswerKey, table: Table) -> list[int]:
    """Return the columns that may hold the ids of `key`: those with its id's name, then the first three."""
    named = [
        column
        for column, name in enumerate(table.names)
        if normalise_name(name) == normalise_name(key.id_column)
    ]
    return list(dict.fromkeys([*named, *range(len(table.names))[:3]]))


def find_key_rows(key: AnswerKey, table: Table, column: int) -> np.ndarray:
    """Return the key's row for each cell of `column`, or -1."""
    return key.schema.ids.find_rows(key.schema.ids.convert_column(table.columns[column]))


def find_pairings(key: AnswerKey, scanned: ScannedTable) -> Iterator[RowPairing]:
    """Yield each way in which the rows of `scanned` may be test rows, the most likely first."""
    table, id_order, key_row_count = scanned.table, key.schema.ids.sort_order, len(key.truth)
    min_rows = min(MIN_COMPARED_ROWS, key_row_count / 2)
    if len(table) < min_rows:
        return

    def sample_pairing(rows: np.ndarray, key_rows: np.ndarray, id_column: int | None) -> RowPairing:
        sample = sample_row_indexes(len(rows))
        return RowPairing(
            scanned.name, take_table_rows(table, rows[sample]), key_rows[sample], id_column, len(rows)
        )

    for column in list_id_candidates(key, table):
        key_rows, rows = np.unique(find_key_rows(key, table, column), return_index=True)
        if np.count_nonzero(is_known := key_rows >= 0) >= min_rows:
            yield sample_pairing(rows[is_known], key_rows[is_known], column)
    # If the table has no header, its first row was read as one.
    if len(table) in (key_row_count, key_row_count - 1) and key_row_count >= MIN_COMPARED_ROWS:
        yield sample_pairing(np.arange(len(table)), id_order[-len(table) :], None)
        if (np.diff(id_order) < 0).any():
            yield sample_pairing(np.arange(len(table)), np.arange(key_row_count)[-len(table) :], None)


def get_id_ranks(key: AnswerKey, key_rows: np.ndarray) -> np.ndarray:
    """Return the rank of each of `key_rows` in order of id, which is the order of time in a forecast."""
    return np.argsort(key.schema.ids.sort_order)[key_rows].astype(float)
