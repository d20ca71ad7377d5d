"""Writing a new grade file in an LMS's import format, or as a plain CSV or Excel table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from competition.common.spreadsheets import build_csv, build_xlsx, format_csv_cell
from competition.rosters.headers import ROSTER_FIELD_LABELS
from grading.lms.points import describe_scaling, describe_unsupported_grades, get_points_cell, scale_points
from grading.lms.records import CellChange, GradeFile, GradeFilePreview, LmsStudent
from grading.lms.titles import format_title
from mlcore.formatting import format_count, quote_value

EXPORT_FORMATS = {
    "canvas": "Canvas",
    "moodle": "Moodle",
    "brightspace": "Brightspace",
    "blackboard": "Blackboard",
    "csv": "CSV",
    "xlsx": "Excel",
}
# These import formats cannot state a maximum, and the LMS stores the numbers unscaled.
FORMATS_WITHOUT_MAXIMUM = ("moodle", "brightspace")

_MOODLE_ID_TITLES = {"email": "Email address", "student_number": "ID number", "username": "Username"}
_IDENTITY_FIELDS = ("name", "email", "student_number", "username", "lms_id", "section")
_RESULT_TITLES = ("Team", "Points", "Out of", "Grade", "Excused", "Feedback")


def write_grade_file(
    format_name: str,
    students: Sequence[LmsStudent],
    title: str,
    out_of: Decimal,
    maximum: Decimal | None = None,
) -> GradeFile:
    """Write the grades of `students` in the format `format_name`, a key of `EXPORT_FORMATS`.

    If `maximum` is given, the points are scaled from `out_of` to it.
    """
    out_of = Decimal(out_of)
    maximum = maximum or out_of
    students = scale_points(students, out_of, maximum)
    if format_name in _LMS_WRITERS:
        column_title = format_title(format_name, title, maximum)
        grade_file = _write_lms_file(format_name, students, column_title, maximum)
    else:
        column_title = "Points"
        content = _TABLE_WRITERS[format_name](_build_plain_table(students, maximum))
        grade_file = GradeFile(content, format_name)
    unmatched = set(grade_file.unmatched)
    changes = [
        CellChange(str(student), "", str(format_csv_cell(get_points_cell(student, format_name))))
        for student in students
        if student not in unmatched
    ]
    return replace(
        grade_file,
        notes=[*grade_file.notes, *describe_scaling(out_of, maximum)],
        preview=GradeFilePreview.from_changes(column_title, maximum, changes),
    )


def _write_lms_file(lms: str, students: Sequence[LmsStudent], title: str, out_of: Decimal) -> GradeFile:
    # A blank cell can erase the grade in the LMS, so a student without a result gets no row.
    grade_file = _LMS_WRITERS[lms]([student for student in students if student.has_result], title, out_of)
    return replace(
        grade_file,
        unmatched=[*grade_file.unmatched, *(student for student in students if not student.has_result)],
        notes=[*grade_file.notes, *describe_unsupported_grades(students, out_of, lms)],
    )


def _build_plain_table(students: Sequence[LmsStudent], out_of: Decimal) -> list[list[object]]:
    identity_titles = [ROSTER_FIELD_LABELS[field] for field in _IDENTITY_FIELDS]
    rows: list[list[object]] = [[*identity_titles, *_RESULT_TITLES]]
    for student in students:
        identity = [getattr(student, field) for field in _IDENTITY_FIELDS]
        result = [get_points_cell(student, ""), out_of, student.grade, "yes" if student.excused else ""]
        rows.append([*identity, student.team, *result, student.feedback])
    return rows


def _write_canvas_file(students: Sequence[LmsStudent], column_title: str, out_of: Decimal) -> GradeFile:
    """Write every id: Canvas tries each in turn, then the name, and asks the user about unmatched rows."""
    rows: list[list[object]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column_title],
        ["    Points Possible", "", "", "", "", out_of],
    ]
    for student in students:
        ids = [student.lms_id, student.student_number, student.username or student.email]
        rows.append([student.name or str(student), *ids, student.section, get_points_cell(student, "canvas")])
    students_without_id = [
        student for student in students if not (student.lms_id or student.student_number or student.username)
    ]
    return _build_csv_file(
        rows,
        [student for student in students_without_id if not student.email],
        _describe_username_fallback(students_without_id, "Canvas"),
    )


def _write_moodle_file(students: Sequence[LmsStudent], column_title: str, out_of: Decimal) -> GradeFile:
    """Write the most complete id: Moodle matches by one column, and rejects a file with a blank in it."""
    id_field = max(
        _MOODLE_ID_TITLES, key=lambda field: sum(bool(getattr(student, field)) for student in students)
    )
    rows: list[list[object]] = [[_MOODLE_ID_TITLES[id_field], column_title, f"Feedback: {column_title}"]]
    rows += [
        [getattr(student, id_field), get_points_cell(student, "moodle"), student.feedback]
        for student in students
        if getattr(student, id_field)
    ]
    note = (
        f"In Moodle, identify users by “{_MOODLE_ID_TITLES[id_field]}”, "
        f"and map {quote_value(column_title)} to a grade item out of {out_of.normalize():f}."
    )
    return _build_csv_file(rows, [student for student in students if not getattr(student, id_field)], [note])


def _write_brightspace_file(students: Sequence[LmsStudent], column_title: str, out_of: Decimal) -> GradeFile:
    ids = {
        "OrgDefinedId": [student.student_number for student in students],
        "Username": [
            student.username or ("" if student.student_number else student.email) for student in students
        ],
    }
    ids = {id_title: values for id_title, values in ids.items() if any(values)} or ids
    rows: list[list[object]] = [[*ids, column_title, "End-of-Line Indicator"]]
    unmatched = []
    for student, *values in zip(students, *ids.values(), strict=True):
        if any(values):
            rows.append([*(value and f"#{value}" for value in values), get_points_cell(student, ""), "#"])
        else:
            unmatched.append(student)
    students_without_id = [
        student for student in students if not (student.student_number or student.username)
    ]
    return _build_csv_file(rows, unmatched, _describe_username_fallback(students_without_id, "Brightspace"))


def _write_blackboard_file(students: Sequence[LmsStudent], column_title: str, out_of: Decimal) -> GradeFile:
    rows: list[list[object]] = [
        ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability", column_title]
    ]
    unmatched = []
    for student in students:
        if username := student.username or student.email or student.student_number:
            name = _split_name(student.name)
            rows.append([*name, username, student.student_number, "", "Yes", get_points_cell(student, "")])
        else:
            unmatched.append(student)
    notes = [
        "Blackboard imports this as a text column, worth no points. For a column that counts, create it in "
        "Blackboard and upload your Blackboard export here.",
        *_describe_username_fallback([student for student in students if not student.username], "Blackboard"),
    ]
    return _build_csv_file(rows, unmatched, notes, quote_all=True)


_TABLE_WRITERS: dict[str, Callable[[list[list[object]]], bytes]] = {"csv": build_csv, "xlsx": build_xlsx}
_LMS_WRITERS: dict[str, Callable[[Sequence[LmsStudent], str, Decimal], GradeFile]] = {
    "canvas": _write_canvas_file,
    "moodle": _write_moodle_file,
    "brightspace": _write_brightspace_file,
    "blackboard": _write_blackboard_file,
}


def _build_csv_file(
    rows: list[list[object]], unmatched: list[LmsStudent], notes: list[str], *, quote_all: bool = False
) -> GradeFile:
    content = build_csv(rows, for_excel=False, quote_all=quote_all)
    return GradeFile(content, "csv", unmatched=unmatched, notes=notes)


def _describe_username_fallback(students: list[LmsStudent], lms_name: str) -> list[str]:
    """Return a note if another identifier replaces the missing username of any of `students`."""
    if not (students := [student for student in students if student.email or student.student_number]):
        return []
    fallback = "email address" if all(student.email for student in students) else "email address or number"
    return [
        f"The roster has no username for {format_count(len(students), 'student')}, "
        f"so the {fallback} is used instead. "
        f"If that is not how they sign in to {lms_name}, upload your {lms_name} export here."
    ]


def _split_name(name: str) -> tuple[str, str]:
    """Return the last and first names from 'Last, First' or 'First Last'."""
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.rpartition(" ")
    return last.strip(), first.strip()
