"""CSV and Excel output for spreadsheets and LMS imports, in which users' text is never run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

lazy from xlsxwriter import Workbook

SpreadsheetRows = Iterable[Sequence[object]]

# Leading apostrophes match too, so that `unescape_formula` removes only the one that `escape_formula` added.
_FORMULA_PATTERN = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_MAX_COLUMN_WIDTH = 50


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to `cell` if it is a string that a spreadsheet would evaluate as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_PATTERN.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA_PATTERN.match(cell) else cell


def build_csv(rows: SpreadsheetRows, *, for_excel: bool = True, quote_all: bool = False) -> bytes:
    """Return `rows` as CSV in UTF-8.

    With `for_excel`, non-ASCII output starts with a byte order mark. Excel needs it to read accents, but an
    LMS may read it as part of the first header.
    """
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([format_csv_cell(cell) for cell in row] for row in rows)
    text = output.getvalue()
    return text.encode("utf-8-sig" if for_excel and not text.isascii() else "utf-8")


def format_csv_cell(cell: object) -> object:
    """Return `cell` with a formula escaped, or a `Decimal` in fixed-point notation (100, not 1E+2)."""
    return f"{cell:f}" if isinstance(cell, Decimal) else escape_formula(cell)


def build_xlsx(rows: SpreadsheetRows) -> bytes:
    """Return a workbook with one sheet, whose header is the first of `rows`.

    Strings are stored as text, so ids keep their leading zeros and nothing is evaluated.
    """
    header, *body = rows
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        header_format, text_format = (
            workbook.add_format({"bold": True}),
            workbook.add_format({"num_format": "@"}),
        )
        for row_index, row in enumerate([header, *body]):
            for column_index, cell in enumerate(row):
                if isinstance(cell, int | float | Decimal):
                    sheet.write_number(row_index, column_index, float(cell))
                elif cell:
                    sheet.write_string(
                        row_index, column_index, str(cell), text_format if row_index else header_format
                    )
        for column_index, cells in enumerate(zip(header, *body, strict=True)):
            sheet.set_column(
                column_index, column_index, min(max(len(str(cell)) for cell in cells) + 3, _MAX_COLUMN_WIDTH)
            )
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(body), len(header) - 1)
    return output.getvalue()
