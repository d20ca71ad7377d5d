"""Confirm a user who joined by course code, without duplicating their roster row."""

from django.db.models import QuerySet

from competition.common.exceptions import ConflictError
from competition.common.locking import lock_row
from competition.common.permissions import CourseViewer
from competition.courses.enrolments import add_to_roster
from competition.courses.selectors import get_enrolment
from competition.models import Enrolment
from competition.rosters.matching import find_match_candidates, format_person_label
from competition.rosters.rows import RosterPerson
from mlcore.formatting import format_list


def list_unbound_roster_rows(viewer: CourseViewer) -> QuerySet[Enrolment]:
    """Return the roster students who have no account."""
    viewer.require_staff()
    return viewer.course.enrolments.roster().filter(user=None)


def list_matching_roster_rows(viewer: CourseViewer, enrolment: Enrolment) -> list[Enrolment]:
    """Return the unbound roster rows that best match the account of `enrolment`, if it joined by code."""
    if enrolment.on_roster or enrolment.user is None:
        return []
    rows = list(list_unbound_roster_rows(viewer))
    account = RosterPerson(name=enrolment.user.name or enrolment.name, email=enrolment.user.email)
    return [rows[index] for index in find_match_candidates(account, rows)]


def confirm_enrolment(
    viewer: CourseViewer, enrolment_id: int, roster_row_id: int | None = None, *, as_new_student: bool = False
) -> Enrolment:
    """Bind the account of `enrolment_id` to `roster_row_id`, or add it to the roster if that is None.

    Raise `ConflictError` instead of adding an account that matches a roster row, unless `as_new_student` is
    set.
    """
    viewer.require_instructor()
    with lock_row(viewer.course):
        if roster_row_id is None and not as_new_student:
            enrolment = get_enrolment(viewer, enrolment_id)
            if rows := list_matching_roster_rows(viewer, enrolment):
                labels = format_list([f"{format_person_label(row)} in row {row.pk}" for row in rows])
                raise ConflictError(
                    "matching_roster_row",
                    f"{enrolment} may already be on the roster, as {labels}. Choose their row, or add "
                    "them as a new student.",
                )
        return add_to_roster(viewer, enrolment_id, roster_row_id)
