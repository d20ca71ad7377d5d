"""Importing an item's marks from a spreadsheet or an LMS export."""

from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from django.core.files import File

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ServiceError, translate_file_errors
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.common.storage import read_uploaded_table
from competition.common.versions import compute_version
from grading.common.roster import build_lms_student, get_roster, get_student_labels
from grading.lms import CellChange, GradeFileOptions, GradeFilePreview, ParsedMarks, read_marks
from grading.marking.services import NewMark, require_marks_in_range, save_marks
from grading.marking.sheets import MarkingRow, get_marking_sheet
from grading.saved_schemes.selectors import get_scheme_item
from grading.schemes.items import Item
from grading.schemes.values import format_decimal, format_full_list, quantize_points
from mlcore.formatting import format_count, format_list


class ImportEffect(StrEnum):
    """What an imported value does to a row of the marking sheet."""

    ADDED = "added"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    OUTDATED = "outdated"
    """The value equals the mark of another version, so it is not applied to the current one."""


class ImportedMark(NamedTuple):
    """The points that a file gives to one row of the marking sheet."""

    row: MarkingRow
    points: Decimal
    effect: ImportEffect


class MarkImportResult(NamedTuple):
    """What an import did, or in a dry run would do. The API returns these fields."""

    added: int
    changed: int
    unchanged: int
    missing: list[str]
    """The teams or students for whom the file has no mark. Their existing marks are kept."""
    unknown: list[str]
    """The file's rows that match nobody on the roster."""
    teamless: list[str]
    """The students whose mark for a team item is skipped because they have no team or a disqualified one."""
    notes: list[str]
    preview: GradeFilePreview
    fingerprint: str
    """A digest of the old and new marks, which `import_marks` takes as `previewed`."""


def import_marks(
    viewer: CompetitionViewer,
    key: str,
    file: File,
    column: str = "",
    *,
    maximum: Decimal | None = None,
    encoding: str = "",
    dry_run: bool = False,
    previewed: str = "",
) -> MarkImportResult:
    """Import the marks in `file` for the item `key`, atomically.

    The file lists students even for a team item, where any member's row marks the team. Raise `ServiceError`
    if the file or any mark is invalid. If `previewed` is the fingerprint of a dry run, raise `ConflictError`
    if the result would now differ from it.
    """
    viewer.require_staff()
    item, roster = get_scheme_item(viewer.competition, key), list(get_roster(viewer.course))
    with translate_file_errors("invalid_marks"):
        content, options = read_uploaded_table(file), GradeFileOptions(column, maximum, encoding)
        parsed_marks = read_marks(content, list(map(build_lms_student, roster)), item.title, options)

    with lock_competition(viewer.competition):
        # The scheme may have changed while the file was parsed.
        item = get_scheme_item(viewer.competition, key)
        values = _convert_to_item_scale(parsed_marks, item, is_maximum_chosen=maximum is not None)
        require_marks_in_range(item, [(roster[index], value) for index, value in values.items()])
        points_by_student = {roster[index].pk: quantize_points(value) for index, value in values.items()}
        rows = get_marking_sheet(viewer, item)
        marks = [
            ImportedMark(row, points, _classify_import(row, points))
            for row in rows
            if (points := _get_common_mark(row, points_by_student)) is not None
        ]
        changes = [_build_cell_change(mark) for mark in marks if mark.effect != ImportEffect.OUTDATED]
        fingerprint = compute_version([changes, [mark.row.report.pk for mark in marks if mark.row.report]])
        if not dry_run:
            if previewed and previewed != fingerprint:
                raise ConflictError(
                    "marks_changed", "The marks or files differ from those in the preview. Check them again."
                )
            _save_imported_marks(viewer, item, marks)

    labels = get_student_labels(roster)
    imported_row_ids = {mark.row.id for mark in marks}
    sheet_student_ids = {student.pk for row in rows for student in row.students}
    effects = [mark.effect for mark in marks]
    added_count, changed_count = effects.count(ImportEffect.ADDED), effects.count(ImportEffect.CHANGED)
    return MarkImportResult(
        added=added_count,
        changed=changed_count,
        unchanged=len(marks) - added_count - changed_count,
        missing=[row.name for row in rows if row.id not in imported_row_ids],
        unknown=parsed_marks.unknown,
        teamless=[labels[pk] for pk in points_by_student if pk not in sheet_student_ids],
        notes=[*parsed_marks.notes, *_describe_outdated_marks(marks)],
        preview=GradeFilePreview.from_changes(
            parsed_marks.column, parsed_marks.out_of or item.max_mark, changes
        ),
        fingerprint=fingerprint,
    )


def _convert_to_item_scale(marks: ParsedMarks, item: Item, *, is_maximum_chosen: bool) -> dict[int, Decimal]:
    """Return `marks` on the scale of `item`. A different maximum is converted only if the user entered it."""
    if not marks.out_of or marks.out_of == item.max_mark:
        return marks.values
    if not is_maximum_chosen:
        file_maximum, item_maximum = format_decimal(marks.out_of), format_decimal(item.max_mark)
        raise ServiceError(
            "other_scale",
            f"The file's marks are out of {file_maximum}, but “{item.title}” is marked out of "
            f"{item_maximum}. Enter {file_maximum} as the maximum to convert them, or change the scheme.",
        )
    return {
        index: quantize_points(value * item.max_mark / marks.out_of) for index, value in marks.values.items()
    }


def _get_common_mark(row: MarkingRow, points_by_student: dict[int, Decimal]) -> Decimal | None:
    """Return the points of the students of `row`, if any. Raise `ServiceError` if they differ."""
    values = sorted(
        {points_by_student[student.pk] for student in row.students if student.pk in points_by_student}
    )
    if len(values) > 1:
        value_list = format_full_list(map(format_decimal, values))
        raise ServiceError(
            "bad_mark", f"A team gets one mark, but the members of “{row.name}” have {value_list}."
        )
    return values[0] if values else None


def _classify_import(row: MarkingRow, points: Decimal) -> ImportEffect:
    """Return what importing `points` does to `row`. A file does not identify the version that was marked."""
    version = row.work.get_version(None)
    if version.points == points:
        return ImportEffect.UNCHANGED if version == row.work.current else ImportEffect.OUTDATED
    if any(other.points == points for other in row.work.versions):
        return ImportEffect.OUTDATED
    return ImportEffect.CHANGED if row.mark else ImportEffect.ADDED


def _build_cell_change(mark: ImportedMark) -> CellChange:
    old = "" if mark.row.points is None else format_decimal(mark.row.points)
    return CellChange(mark.row.name, old, format_decimal(mark.points))


def _save_imported_marks(viewer: CompetitionViewer, item: Item, marks: list[ImportedMark]) -> None:
    """Save the `marks` that are new or changed, keeping their feedback. Requires `lock_competition`."""
    new_marks = []
    for row, points, effect in marks:
        if effect in (ImportEffect.ADDED, ImportEffect.CHANGED):
            version = row.work.get_version(None)
            new_marks.append(
                NewMark(row.id, version, points, version.feedback if version.mark else row.feedback)
            )
    if new_marks:
        save_marks(viewer.competition, item, new_marks)
        summary = f"Imported {format_count(len(new_marks), 'mark')} for “{item.title}”"
        record_audit_entry(viewer, "mark", summary)


def _describe_outdated_marks(marks: list[ImportedMark]) -> list[str]:
    if not (team_names := [mark.row.name for mark in marks if mark.effect == ImportEffect.OUTDATED]):
        return []
    return [
        "The file repeats a mark that was given to another version of these teams' files. "
        f"Mark the current version on the team's page: {format_list(team_names)}."
    ]
