"""Writing grade files for an LMS or a spreadsheet, and reading marks from them, without Django.

Every function that parses a file raises `mlcore.InvalidFile` if it cannot use the file.
"""

from grading.lms.column_selection import MIN_MAXIMUM, GradeFileOptions
from grading.lms.columns import GradeColumn, read_grade_columns
from grading.lms.formats import EXPORT_FORMATS, write_grade_file
from grading.lms.gradebook_merge import merge_grades_into_export
from grading.lms.marks import ParsedMarks, read_marks
from grading.lms.records import CellChange, GradeFile, GradeFilePreview, LmsStudent

__all__ = [
    "EXPORT_FORMATS",
    "MIN_MAXIMUM",
    "CellChange",
    "GradeColumn",
    "GradeFile",
    "GradeFileOptions",
    "GradeFilePreview",
    "LmsStudent",
    "ParsedMarks",
    "merge_grades_into_export",
    "read_grade_columns",
    "read_marks",
    "write_grade_file",
]
