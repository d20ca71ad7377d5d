"""`Table`, which the reader of every format returns, and the hints that guide reading."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlcore.formatting import MAX_EXAMPLES, format_count, format_list, quote_value
from mlcore.tables import arrays
from mlcore.tables.limits import TableLimits

# The names that pandas, R, readr and Parquet give to an unnamed index column.
_INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")


def normalise_name(header: str) -> str:
    """Return `header` without case, spaces or punctuation: '# Passenger.ID' gives 'passengerid'."""
    return _normalise_cached(header[:200])


@lru_cache(maxsize=4096)
def _normalise_cached(header: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", header).casefold())) or header.strip()


def is_unnamed(header: str) -> bool:
    """Return whether `header` is empty or is a library's placeholder for an unnamed index."""
    return _INDEX_NAME.fullmatch(header) is not None


@dataclass(frozen=True)
class ReadHints:
    """What the caller knows about a table in advance. The default is a header, then string columns."""

    limits: TableLimits = field(default_factory=TableLimits)
    # Normalised column names. A row that contains one is the header, whatever precedes it.
    names: frozenset[str] = frozenset()
    # Normalised column names. A first line that consists of one of them starts a single-column table, whose
    # values may be empty or contain any separator.
    single_column_names: frozenset[str] = frozenset()
    # Returns whether a first row is data instead of a header.
    is_data_row: Callable[[list[str]], bool] = lambda row: False
    # Returns the preferred type for a column's name and first cell. The column has that type if all of its
    # cells convert, which avoids building strings first.
    get_column_type: Callable[[str, str], pa.DataType] = lambda name, cell: pa.string()
    # Returns whether a column holds exactly the expected ids.
    is_id_column: Callable[[arrays.Column], bool] = lambda column: False
    # The encoding of a text file, as the user named it. None or blank detects it.
    encoding: str | None = None
    # The column names and labels that the file must match. They narrow the detection of its encoding.
    known_text: str = ""


@dataclass(frozen=True)
class Table:
    """Named Arrow columns, with `notes` on what was assumed while reading them.

    Methods take a `column` and `rows` as indices.
    """

    names: list[str]
    columns: list[arrays.Column]
    notes: list[str]
    # Maps row indices to line numbers of the file. That is slow, so it is computed on demand.
    find_line_numbers: Callable[[np.ndarray], np.ndarray]
    has_header: bool = True
    # The separator is a semicolon, so the comma in '1,234' is a decimal mark.
    decimal_comma: bool = False
    # The Python codec name that a text file was decoded with.
    encoding: str = "utf-8"

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def lines(self) -> list[int]:
        """The line of the file on which each row starts, counted from 1."""
        return self.find_line_numbers(np.arange(len(self))).tolist()

    def to_rows(self) -> list[list[str]]:
        """Return the data rows as lists of strings."""
        return [list(row) for row in zip(*map(arrays.to_strings, self.columns), strict=True)]

    def get_strings(self, column: int) -> arrays.Column:
        """Return `column` cast to Arrow strings."""
        return self.columns[column].cast(pa.string())

    def get_cell(self, column: int, row: int | np.integer) -> str:
        """Return one cell as a string, or '' if it is empty."""
        return arrays.to_strings(self.columns[column][row : row + 1])[0]

    def keep_rows(self, keep: np.ndarray) -> Table:
        """Return the rows where the mask `keep` is true, with their original line numbers."""
        if keep.all():
            return self
        mask, find_lines = arrays.from_numpy(keep), self.find_line_numbers
        columns = [column.filter(mask) for column in self.columns]
        return replace(
            self, columns=columns, find_line_numbers=lambda rows: find_lines(np.flatnonzero(keep)[rows])
        )

    def keep_columns(self, keep: Sequence[int]) -> Table:
        """Return the columns at the indices `keep`."""
        return replace(self, names=[self.names[i] for i in keep], columns=[self.columns[i] for i in keep])

    def describe_column(self, column: int) -> str:
        """Return the phrase for `column` in a message: "column 'Id'", or "column 2" if it has no name."""
        return f"column {quote_value(self.names[column]) if self.names[column] else column + 1}"

    def cite_lines(self, rows: np.ndarray) -> str:
        """Return the phrase for the lines of `rows`: 'line 4', or 'lines 4, 9, 12 and 80 more'."""
        lines = self.find_line_numbers(rows[:MAX_EXAMPLES]).tolist()
        more = [f"{len(rows) - MAX_EXAMPLES:,} more"] if len(rows) > MAX_EXAMPLES else []
        return f"{'line' if len(rows) == 1 else 'lines'} {format_list(lines + more)}"

    def cite_cells(self, column: int, rows: np.ndarray) -> str:
        """Return a phrase that quotes the first few `rows` of `column`, each with its line number."""
        example_rows = rows[:MAX_EXAMPLES]
        values = arrays.to_strings(arrays.take_rows(self.columns[column], example_rows))
        cells = zip(values, self.find_line_numbers(example_rows), strict=True)
        return format_list([f"{quote_value(value)} (line {line})" for value, line in cells])

    def describe_invalid_cells(self, column: int, rows: np.ndarray, defect: str) -> str:
        """Return a sentence which says that `rows` of `column` are `defect`, such as "out of range"."""
        subject = f"{format_count(len(rows), 'value')} in {self.describe_column(column)}"
        verb = "is" if len(rows) == 1 else "are"
        return f"{subject} {verb} {defect}, such as {self.cite_cells(column, rows)}."


def clean_table(table: Table, removed_header_count: int = 0) -> Table:
    """Remove empty rows, repeated headers and empty unnamed columns from `table`.

    `removed_header_count` is the number of repeated headers that were already removed, for the note.
    """
    if all(column.null_count for column in table.columns):
        is_empty = np.ones(len(table), bool)
        for column in table.columns:
            is_empty &= arrays.get_null_mask(column)
        table = table.keep_rows(~is_empty)
    if not all(table.names):
        used_columns = [
            i for i, name in enumerate(table.names) if name or table.columns[i].null_count < len(table)
        ]
        table = table.keep_columns(used_columns)
    is_repeat = _find_repeated_headers(table)
    if repeat_count := removed_header_count + np.count_nonzero(is_repeat):
        note = f"Skipped {format_count(int(repeat_count), 'repeat')} of the header."
        return replace(table.keep_rows(~is_repeat), notes=[*table.notes, note])
    return table


def _find_repeated_headers(table: Table) -> np.ndarray:
    named_columns = [(name, column) for name, column in zip(table.names, table.columns, strict=True) if name]
    if not is_distinctive_header(table.names) or any(
        column.type != pa.string() for _, column in named_columns
    ):
        return np.zeros(len(table), bool)
    is_repeat = np.ones(len(table), bool)
    for name, column in named_columns:
        is_repeat &= arrays.to_numpy(pc.equal(column, arrays.from_strings([name])[0]))
        if not is_repeat.any():
            break
    return is_repeat


def is_distinctive_header(names: list[str]) -> bool:
    """Return whether a row that equals the header `names` is certainly not data."""
    non_empty_names = [name for name in names if name]
    return len(non_empty_names) > 1 and not all(name.isdigit() for name in non_empty_names)
