"""Edits to a data file that preserve its rows."""

from mlcore.exceptions import InvalidFile
from mlcore.tables import read_table, write_csv
from mlcore.tables.numbers import convert_decimal_commas


def remove_column(content: bytes, name: str) -> bytes | None:
    """Return the table in `content` as CSV without the column `name`.

    Return None if `content` is not a table, lacks the column or has no other column.
    """
    try:
        table = read_table(content)
    except InvalidFile:
        return None
    kept_columns = [index for index, column_name in enumerate(table.names) if column_name != name]
    if len(kept_columns) in (0, len(table.names)):
        return None
    return write_csv(
        [table.names[index] for index in kept_columns],
        [convert_decimal_commas(table, index) for index in kept_columns],
    )
