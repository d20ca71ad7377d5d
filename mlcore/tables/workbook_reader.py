"""The spreadsheet reader. calamine converts each sheet to CSV, which the CSV reader then reads."""

import io
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
lazy import python_calamine as calamine

from mlcore.exceptions import InvalidFile
from mlcore.formatting import format_quoted_list, quote_value
from mlcore.tables.child_process import run_parser
from mlcore.tables.csv_reader import read_utf8_csv
from mlcore.tables.errors import make_unreadable_error
from mlcore.tables.limits import TableLimits
from mlcore.tables.table import ReadHints, Table

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"


def read_workbook(data: bytes, hints: ReadHints) -> Table:
    """Read the only sheet of the workbook `data` that holds a table. Raises `InvalidFile`."""
    sheets = convert_sheets_to_csv(data, hints.limits)
    if len(sheets) <= 1:
        return _read_sheet(b"".join(sheets.values()), hints)
    tables = {}
    for name, text in sheets.items():
        # A sheet of notes is ignored, but a second table makes the workbook ambiguous.
        with suppress(InvalidFile):
            if len(table := _read_sheet(text, hints)) and len(table.names) > 1:
                tables[name] = table
    if len(tables) != 1:
        raise make_unreadable_error(
            f"The workbook has the sheets {format_quoted_list(list(sheets))}. Keep only the one to be read."
        )
    name, table = tables.popitem()
    return replace(table, notes=[f"Read the sheet {quote_value(name)}.", *table.notes])


def convert_sheets_to_csv(
    data: bytes, limits: TableLimits, *, include_hidden: bool = False
) -> dict[str, bytes]:
    """Return each non-empty sheet of the workbook `data` as CSV, by name. Raises `InvalidFile`."""
    return run_parser(partial(_convert_sheets, include_hidden=include_hidden), data, limits)


def _read_sheet(text: bytes, hints: ReadHints) -> Table:
    table = read_utf8_csv(text, replace(hints, single_column_names=frozenset()), ",")

    def find_row_numbers(rows: np.ndarray) -> np.ndarray:
        # A line that follows an odd number of quotes continues a cell, and does not start a row of the sheet.
        quote_counts = np.cumsum([0, *(line.count(b'"') for line in text.splitlines())])
        return np.cumsum(quote_counts % 2 == 0)[table.find_line_numbers(rows) - 1]

    return replace(table, find_line_numbers=find_row_numbers)


def _convert_sheets(data: bytes, limits: TableLimits, *, include_hidden: bool) -> dict[str, bytes]:
    sheets, size = {}, 0
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for metadata in workbook.sheets_metadata:
            if not include_hidden and metadata.visible != calamine.SheetVisibleEnum.Visible:
                continue
            sheet, text = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False), io.BytesIO()
            if sheet.start and sheet.end:
                limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1)
                # `iter_rows` omits the empty columns on the left, but not the empty rows at the top.
                for row in sheet.iter_rows():
                    line = ",".join(map(_format_cell, row))
                    size += text.write(f"{line.strip(',') and ',' * sheet.start[1] + line}\n".encode())
                    limits.check_size(size, unpacked=True)
                sheets[metadata.name] = text.getvalue()
    except InvalidFile, MemoryError:
        raise
    except BaseException as error:  # A panic in Rust is not an `Exception`.
        if "limit exceeded" in str(error):
            raise MemoryError from error
        raise make_unreadable_error(
            "The workbook is damaged or protected by a password. Save the sheet as CSV."
        ) from error
    return sheets


def _format_cell(cell: object) -> str:
    """Return `cell` as a CSV field: a float in its shortest form, and any other value in quotes."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    text = str(cell).replace("\0", "").replace('"', '""')
    return text and f'"{text}"'
