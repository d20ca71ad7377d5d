"""A table that was found in a data file, and functions that build one from other formats."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from mlcore.tables import Table, arrays

# The name of the column with a hash of each file in an archive, or of each row in a wide array.
DIGEST_COLUMN = "content digest"


@dataclass(frozen=True)
class ScannedTable:
    """A table, an array with a row for each sample, or a listing with a row for each file of an archive."""

    # The data file's name, followed by the path inside it.
    name: str
    kind: Literal["table", "array", "listing"]
    table: Table
    row_count: int
    # 'train' or 'test' if the path names one, otherwise ''.
    part: str

    @property
    def file_name(self) -> str:
        return self.name.partition("/")[0]


def make_string_column(cells: list[str]) -> arrays.Column:
    """Return `cells` as a column, stripped of white space and with invalid Unicode replaced."""
    return arrays.strip_whitespace(
        arrays.from_strings([text.encode(errors="replace").decode() for text in cells])
    )


def make_table(columns: Mapping[str, arrays.Column]) -> Table:
    """Return a table of `columns`, by name, whose line numbers count from 1."""
    return Table(list(columns), list(columns.values()), [], lambda rows: rows + 1)
