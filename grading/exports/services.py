"""Writing a `GradeSheet` to a new file, or into an export from an LMS."""

from decimal import Decimal
from typing import NamedTuple

from django.core.files import File

from competition.common.exceptions import translate_file_errors
from competition.common.storage import read_uploaded_table
from grading.exports.selectors import GradeSheet
from grading.lms import (
    GradeFile,
    GradeFileOptions,
    GradeFilePreview,
    merge_grades_into_export,
    write_grade_file,
)


class GradeExport(NamedTuple):
    """A file of grades, with what the user should know before downloading it."""

    name: str
    content: bytes
    unmatched: list[str]
    """Roster students whose grade is not in the file."""
    unknown: list[str]
    """People in the uploaded export who are not on the roster."""
    notes: list[str]
    preview: GradeFilePreview | None


def export_new_file(sheet: GradeSheet, format_name: str, maximum: Decimal | None = None) -> GradeExport:
    """Write a new file in the format `format_name`, with the points scaled to `maximum` if that is given."""
    with translate_file_errors("cannot_export"):
        grade_file = write_grade_file(format_name, sheet.students, sheet.title, sheet.out_of, maximum)
    return _build_export(sheet, format_name, grade_file)


def export_filled_file(
    sheet: GradeSheet, lms_export: File, column: str = "", maximum: Decimal | None = None, encoding: str = ""
) -> GradeExport:
    """Fill the grades into `lms_export`, a gradebook that the instructor exported from their LMS.

    `column`, `maximum` and `encoding` are those of `GradeFileOptions`. Raise `InvalidFileError` if the file
    cannot be filled.
    """
    content, options = read_uploaded_table(lms_export), GradeFileOptions(column, maximum, encoding)
    with translate_file_errors("invalid_export"):
        grade_file = merge_grades_into_export(content, sheet.students, sheet.title, sheet.out_of, options)
    return _build_export(sheet, "filled", grade_file)


def _build_export(sheet: GradeSheet, suffix: str, grade_file: GradeFile) -> GradeExport:
    return GradeExport(
        name=f"{sheet.slug}-grades-{suffix}.{grade_file.extension}",
        content=grade_file.content,
        unmatched=[str(student) for student in grade_file.unmatched],
        unknown=grade_file.unknown,
        notes=[*sheet.notes, *grade_file.notes],
        preview=grade_file.preview,
    )
