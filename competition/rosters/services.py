"""Import a roster file into a course."""

from collections import defaultdict
from collections.abc import Collection
from typing import IO

from allauth.account.models import EmailAddress

from competition.codes import new_secret
from competition.common.audit import record_audit_entry
from competition.common.exceptions import (
    ConflictError,
    PayloadTooLargeError,
    ServiceError,
    translate_file_errors,
)
from competition.common.locking import lock_row
from competition.common.permissions import CourseViewer
from competition.courses.enrolments import bind_verified_accounts
from competition.models import Course, Enrolment, Team
from competition.rosters.diff import DropPolicy, EnrolledPerson, RosterDiff, compute_roster_diff
from competition.rosters.rows import PERSON_FIELDS, RosterPerson
from competition.rosters.sheet import MAX_ROSTER_BYTES, ColumnSelection, RosterSheet, read_roster_sheet


def read_roster_file(
    viewer: CourseViewer, file: IO[bytes], *, has_header: bool | None = None, encoding: str | None = None
) -> RosterSheet:
    """Parse an uploaded roster. See `read_roster_sheet` for `has_header` and `encoding`.

    Raise `PayloadTooLargeError` above `MAX_ROSTER_BYTES`, and `InvalidFileError` if `file` is unreadable.
    """
    viewer.require_instructor()
    file.seek(0)
    if len(content := file.read(MAX_ROSTER_BYTES + 1)) > MAX_ROSTER_BYTES:
        raise PayloadTooLargeError(MAX_ROSTER_BYTES)
    with translate_file_errors("invalid_roster"):
        return read_roster_sheet(content, has_header=has_header, encoding=encoding)


def import_roster(
    viewer: CourseViewer,
    sheet: RosterSheet,
    *,
    columns: ColumnSelection | None = None,
    drop: DropPolicy = DropPolicy.NOBODY,
    team_groups: Collection[str] = (),
    dry_run: bool = False,
    expected_fingerprint: str = "",
) -> RosterDiff:
    """Apply `sheet` to the roster in one transaction, and return the changes. `dry_run` only computes them.

    `columns` overrides the detected columns. See `compute_roster_diff` for `drop` and `team_groups`. Raise
    `InvalidFileError` for invalid rows, and `ConflictError` if `expected_fingerprint`, that of a preview, is
    given and does not match.
    """
    viewer.require_instructor()
    # Without the lock, two concurrent imports would both add the same students.
    with lock_row(viewer.course):
        enrolments = viewer.course.enrolments.select_for_update(no_key=True)
        enrolments_by_id = {enrolment.pk: enrolment for enrolment in enrolments}
        with translate_file_errors("invalid_roster"):
            diff = compute_roster_diff(
                _select_columns(sheet, columns or {}),
                _list_enrolled_people(viewer.course, enrolments_by_id),
                drop,
                team_groups,
            )
        diff.notes += _list_team_notes(viewer.course, diff)
        if dry_run:
            return diff
        if expected_fingerprint and expected_fingerprint != diff.fingerprint:
            raise ConflictError(
                "roster_changed", "The roster has changed since the preview. Review it again."
            )
        if diff:
            _apply_diff(viewer.course, diff, enrolments_by_id)
            bind_verified_accounts(viewer.course.enrolments.roster())
            record_audit_entry(viewer, "people", f"Imported a roster: {diff.summary}")
        return diff


def _select_columns(sheet: RosterSheet, columns: ColumnSelection) -> RosterSheet:
    """Return `sheet` with `columns` applied. Raise `ServiceError` if no column can identify a student."""
    sheet = sheet.select_columns(columns)
    # A name cannot add a student, but is sufficient to assign a group to one who is enrolled.
    if sheet.has_identifier_column or (sheet.has_name_column and "group" in sheet.columns):
        return sheet
    raise ServiceError(
        "unknown_columns",
        "Select the column with each student's email, student number or username. "
        f"The file has {sheet.format_titles()}.",
    )


def _list_enrolled_people(course: Course, enrolments_by_id: dict[int, Enrolment]) -> list[EnrolledPerson]:
    """Return the roster rows and the staff, as input for `compute_roster_diff`.

    A user who joined by code typed their own name and email, so only their verified addresses are used.
    """
    verified = EmailAddress.objects.filter(verified=True, user__enrolments__course=course)
    emails_by_user_id = defaultdict(list)
    for user_id, email in verified.values_list("user_id", "email"):
        emails_by_user_id[user_id].append(email)
    return [
        EnrolledPerson(
            enrolment.pk,
            RosterPerson(**{name: getattr(enrolment, name) for name in PERSON_FIELDS})
            if enrolment.on_roster
            else RosterPerson(),
            is_staff=not enrolment.is_student,
            dropped=enrolment.dropped,
            verified_emails=emails_by_user_id.get(enrolment.user_id, ()),
        )
        for enrolment in enrolments_by_id.values()
        if enrolment.on_roster or not enrolment.is_student
    ]


def _list_team_notes(course: Course, diff: RosterDiff) -> list[str]:
    """Return a note for each competition whose existing teams do not follow the group changes in `diff`."""
    if not any(edit.field == "group" for update in diff.changed for edit in update.edits):
        return []
    group_teams = Team.objects.active().filter(
        competition__course=course, competition__teams_from_groups=True, competition__released_at=None
    )
    titles = group_teams.order_by("competition__title").values_list("competition__title", flat=True)
    return [
        f"Students who have a team in “{title}” stay in it. Move them on its Teams page."
        for title in titles.distinct()
    ]


def _apply_diff(course: Course, diff: RosterDiff, enrolments_by_id: dict[int, Enrolment]) -> None:
    """Save `diff` with a number of queries that does not depend on the number of students."""
    updated = []
    for update in (*diff.changed, *diff.restored):
        updated.append(enrolment := enrolments_by_id[update.id])
        if enrolment.email and enrolment.email != update.person.email:
            enrolment.invitation = new_secret()  # The old link may have been sent to the wrong address.
        enrolment.dropped = False
        for edit in update.edits:
            setattr(enrolment, edit.field, edit.new)
    for enrolled in diff.dropped:
        updated.append(enrolment := enrolments_by_id[enrolled.id])
        enrolment.dropped = True
    # An upsert, because `bulk_update` takes seconds to build its query for a large class.
    Enrolment.objects.bulk_create(
        updated,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[*PERSON_FIELDS, "dropped", "invitation"],
    )
    Enrolment.objects.bulk_create(Enrolment(course=course, **vars(person)) for person in diff.added)
