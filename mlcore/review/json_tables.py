"""Reads tables from JSON and JSON Lines, so that these can be searched for answers."""

import json

from mlcore.review.scanned_table import make_string_column, make_table
from mlcore.tables import Table, TableLimits


def _parse_json_records(content: bytes) -> list[object]:
    """Return the rows of JSON Lines, or of a JSON document in any orientation that pandas writes."""
    try:
        document = json.loads(content)
    except json.JSONDecodeError:
        return [json.loads(line) for line in content.splitlines() if line.strip()]
    if isinstance(document, dict) and isinstance(document.get("data"), list):
        names, document = document.get("columns"), document["data"]
        if isinstance(names, list) and all(isinstance(row, list) for row in document):
            return [dict(zip(map(str, names), row, strict=False)) for row in document]
    if isinstance(document, list):
        return [dict(enumerate(row)) if isinstance(row, list) else row for row in document]
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return [{"key": key, "value": value} for key, value in document.items()]
    # The longer axis holds the rows.
    if len(inner_keys := next(iter(document.values()))) > len(document):
        return [{"": key, **{name: cells.get(key) for name, cells in document.items()}} for key in inner_keys]
    return [{"": key, **record} for key, record in document.items()]


def read_json_table(content: bytes) -> Table | None:
    """Return the table in JSON or JSON Lines. None for any other `content`."""
    try:
        parsed = _parse_json_records(content) if content[:100].lstrip()[:1] in (b"[", b"{") else []
    except ValueError, RecursionError:
        return None
    records = [record for record in parsed if isinstance(record, dict)]
    if len(records) < max(2, len(parsed)):
        return None
    TableLimits().check_shape(len(records), len(records[0]))
    cells_by_name = {str(name): [record.get(name) for record in records] for name in records[0]}
    return make_table(
        {
            name: make_string_column(["" if cell is None else str(cell) for cell in column])
            for name, column in cells_by_name.items()
        }
    )
