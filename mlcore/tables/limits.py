"""Limits on the size of a table."""

from dataclasses import dataclass

from mlcore.tables.errors import make_too_large_error

MIB = 2**20
MAX_BYTES = 512 * MIB
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 120_000_000


@dataclass(frozen=True)
class TableLimits:
    """The maximum `size` in bytes, and the maximum numbers of `rows` and `cells`."""

    size: int = MAX_BYTES
    rows: int = MAX_ROWS
    cells: int = MAX_CELLS

    @classmethod
    def for_shape(cls, row_count: int, column_count: int) -> TableLimits:
        """Return generous limits for a known shape, so that a small competition never unpacks a huge file."""
        cell_count = 4 * row_count * (column_count + 2)
        return cls(
            size=min(MAX_BYTES, 32 * MIB + 32 * cell_count),
            # A spreadsheet may save all of its 1,048,576 rows, empty or not.
            rows=min(MAX_ROWS, 1_100_000 + 4 * row_count),
            cells=min(MAX_CELLS, 8_000_000 + cell_count),
        )

    def check_size(self, size: int, *, unpacked: bool = False) -> None:
        """Raise `InvalidFile` if `size` bytes exceed the limit. `unpacked` selects the message."""
        if size > self.size:
            verb = "unpacks to more" if unpacked else "is larger"
            raise make_too_large_error(f"{verb} than {self.size // MIB:,} MB")

    def check_shape(self, row_count: int, column_count: int) -> None:
        """Raise `InvalidFile` if a table of this shape exceeds a limit."""
        if column_count > MAX_COLUMNS:
            raise make_too_large_error(f"has more than {MAX_COLUMNS:,} columns")
        if row_count > self.rows:
            raise make_too_large_error(f"has more than {self.rows:,} rows")
        if row_count * column_count > self.cells:
            raise make_too_large_error(f"has more than {self.cells:,} cells")
