"""Export the roster."""

from competition.common.permissions import CourseViewer
from competition.common.spreadsheets import build_csv
from competition.rosters.rows import PERSON_FIELDS, ROSTER_EXPORT_TITLES


def export_roster_csv(viewer: CourseViewer) -> bytes:
    """Return the roster as a CSV file whose import changes nothing."""
    viewer.require_staff()
    students = viewer.course.enrolments.roster().values_list(*PERSON_FIELDS)
    return build_csv([ROSTER_EXPORT_TITLES, *students])
