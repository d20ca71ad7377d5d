"""Merging grades into one column of a gradebook that the instructor exported from their LMS."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from competition.common.spreadsheets import escape_formula, format_csv_cell
from competition.rosters.headers import IDENTIFIER_FIELDS
from competition.rosters.sheet import RosterSheet, read_roster_sheet
from grading.lms.column_selection import (
    DEFAULT_OPTIONS,
    GradeFileOptions,
    filter_columns_by_name,
    resolve_maximum,
    select_fill_column,
)
from grading.lms.columns import (
    GradeColumn,
    find_maximum_row,
    has_end_marker,
    is_placeholder,
    list_grade_columns,
)
from grading.lms.csv_column_writer import ColumnEdit, convert_sheet_to_csv, is_editable_csv, write_column
from grading.lms.formats import FORMATS_WITHOUT_MAXIMUM
from grading.lms.points import describe_scaling, describe_unsupported_grades, get_points_cell, scale_points
from grading.lms.records import CellChange, GradeFile, GradeFilePreview, LmsStudent
from grading.lms.student_matching import match_rows_to_students
from grading.lms.titles import escape_canvas_title, format_title
from mlcore.formatting import format_count, format_list, format_quoted_list, quote_value
from mlcore.tables.numbers import is_number

# These LMSs import every cell of a file, so a stale value would overwrite a newer grade. Moodle asks which
# columns to import.
_LMSS_IMPORTING_EVERY_CELL = ("canvas", "brightspace", "blackboard")
_DECIMAL_COMMA_NUMBER = re.compile(r"[0-9]+,[0-9]{1,2}")


def merge_grades_into_export(
    content: bytes,
    students: Sequence[LmsStudent],
    title: str,
    out_of: Decimal,
    options: GradeFileOptions = DEFAULT_OPTIONS,
) -> GradeFile:
    """Write the points of `students` into the column for `title` in `content`, or into a new column.

    The points are scaled from `out_of` to the column's maximum. Raise `InvalidFile` if no row matches a
    student, or if the column or its maximum is ambiguous.
    """
    out_of, encoding, notes = Decimal(out_of), options.encoding, []
    if not is_editable_csv(content, sheet := read_roster_sheet(content, encoding=encoding)):
        notes, encoding = [*sheet.table.notes, "The file was converted to CSV."], "utf-8"
        sheet = read_roster_sheet(content := convert_sheet_to_csv(sheet), encoding=encoding)
    matched_sheet = match_rows_to_students(sheet, students)
    sheet, columns = matched_sheet.sheet, list_grade_columns(matched_sheet.sheet)
    existing_column = select_fill_column(sheet, columns, title, options.column)
    column = existing_column or _build_new_column(sheet, columns, title, options.maximum or out_of)
    maximum = resolve_maximum(sheet, column, options.maximum) or out_of
    scaled_students, decimal_mark = (
        scale_points(students, out_of, maximum),
        _detect_decimal_mark(sheet, columns),
    )

    changes: dict[int, CellChange] = {}
    preserved_cells = []
    for row, index in matched_sheet.matches:
        old = sheet.rows[row.index][column.index] if existing_column else ""
        old = "" if is_placeholder(old) else old
        if not (new := _format_cell(get_points_cell(scaled_students[index], sheet.lms), decimal_mark)):
            continue
        # An excusal or letter grade entered in the LMS is replaced only if the user chose the column.
        if old and not is_number(old) and old != new and not options.column:
            preserved_cells.append(f"{students[index]} has {quote_value(old)}")
            new = old
        changes[row.index] = CellChange(str(students[index]), old, new)

    cells = {row_index: change.new for row_index, change in changes.items()}
    if (maximum_row := find_maximum_row(sheet)) is not None:
        stated_maximum = sheet.rows[maximum_row][column.index] if existing_column and column.maximum else ""
        cells[maximum_row] = stated_maximum or _format_cell(maximum, decimal_mark)
    edit = _build_column_edit(sheet, columns, column, cells, is_new=existing_column is None)
    merged_content, extension = write_column(content, sheet, edit, encoding)

    preview = GradeFilePreview.from_changes(column.title, maximum, list(changes.values()))
    written_indexes = {index for _, index in matched_sheet.matches if students[index].has_result}
    notes += [
        *matched_sheet.notes,
        f"Filled the column {quote_value(column.name)}."
        if existing_column
        else _describe_new_column(sheet, columns, title),
        *describe_scaling(out_of, maximum),
        *_describe_overwrites(len(preview.replaced), preserved_cells),
        *describe_unsupported_grades(
            [scaled_students[index] for index in sorted(written_indexes)], maximum, sheet.lms
        ),
    ]
    if edit.kept_columns is not None:
        notes.append(
            "Other columns, and rows without a grade, are omitted so that newer grades in the LMS are kept."
        )
    unmatched = [student for index, student in enumerate(students) if index not in written_indexes]
    return GradeFile(merged_content, extension, unmatched, matched_sheet.unknown, notes, preview)


def _build_new_column(
    sheet: RosterSheet, columns: list[GradeColumn], title: str, maximum: Decimal
) -> GradeColumn:
    """Return the column to add for `title`. Its maximum is `maximum` only if the format can state one."""
    new_title = str(escape_formula(format_title(sheet.lms, title, maximum)))
    column = GradeColumn(len(sheet.titles) - has_end_marker(sheet), new_title, title, [], maximum)
    if sheet.lms in FORMATS_WITHOUT_MAXIMUM:
        # The item may exist in a form that takes no points, such as Brightspace's weighted grade.
        stated_maximum = next(
            (namesake.maximum for namesake in filter_columns_by_name(sheet, columns, title)), None
        )
        return replace(column, maximum=stated_maximum)
    return column


def _build_column_edit(
    sheet: RosterSheet,
    columns: list[GradeColumn],
    column: GradeColumn,
    cells: dict[int, str],
    *,
    is_new: bool,
) -> ColumnEdit:
    title = escape_canvas_title(column.title) if sheet.lms == "canvas" else column.title
    kept_indexes = _get_identity_indexes(sheet, columns) if sheet.lms in _LMSS_IMPORTING_EVERY_CELL else None
    return ColumnEdit(
        column.index, cells, title if is_new or title != column.title else None, is_new, kept_indexes
    )


def _get_identity_indexes(sheet: RosterSheet, columns: list[GradeColumn]) -> set[int]:
    """Return the columns that the LMS needs in order to find students, also under translated titles."""
    first_item_index = min((column.index for column in columns if column.is_item), default=len(sheet.titles))
    if sheet.lms == "canvas":
        # The section is the last identity column. Canvas also imports the custom columns after it.
        id_columns = {
            sheet.columns[field] for field in (*IDENTIFIER_FIELDS, "name") if field in sheet.columns
        }
        return id_columns.union(
            range(min(sheet.columns.get("section", first_item_index) + 1, first_item_index))
        )
    data_indexes = {column.index for column in columns if column.index >= first_item_index}
    return {index for index, title in enumerate(sheet.titles) if title and index not in data_indexes}


def _detect_decimal_mark(sheet: RosterSheet, columns: list[GradeColumn]) -> str:
    """Return the decimal mark of the file's numbers, since an LMS imports the format that it exports."""
    first_index = min((column.index for column in columns), default=len(sheet.titles))
    cells = (cell for row in sheet.rows for cell in row[first_index:])
    return "," if any(map(_DECIMAL_COMMA_NUMBER.fullmatch, cells)) else "."


def _format_cell(value: Decimal | str, decimal_mark: str) -> str:
    return str(format_csv_cell(value)).replace(".", decimal_mark)


def _describe_new_column(sheet: RosterSheet, columns: list[GradeColumn], title: str) -> str:
    note = f"No column for points was named {quote_value(title)}, so one was added."
    if other_titles := [column.title for column in columns if column.takes_points]:
        note += f" You can choose another to fill: {format_quoted_list(other_titles, 5)}."
    if sheet.lms == "blackboard":
        note += " Blackboard imports a new column as text, worth no points."
    return note


def _describe_overwrites(replaced_count: int, preserved_cells: list[str]) -> list[str]:
    notes = [f"This replaces {format_count(replaced_count, 'existing grade')}."] if replaced_count else []
    if preserved_cells:
        notes.append(f"These are kept unless you choose the column yourself: {format_list(preserved_cells)}.")
    return notes
