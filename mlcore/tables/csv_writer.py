"""Serialisation of columns as CSV."""

import csv
import io
from collections.abc import Sequence

from mlcore.tables import arrays

_BATCH_ROWS = 65_536


def write_csv(names: Sequence[str], columns: Sequence[arrays.Column]) -> bytes:
    """Return a UTF-8 CSV file with the header `names` and the values of `columns`."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(names)
    for start in range(0, len(columns[0]), _BATCH_ROWS):
        batch = [arrays.to_strings(column[start : start + _BATCH_ROWS]) for column in columns]
        writer.writerows(zip(*batch, strict=True))
    return buffer.getvalue().encode()
