"""Cloning a competition, usually for the next term."""

from datetime import datetime

from django.db.models import QuerySet

from competition.common.audit import record_audit_entry
from competition.common.dates import add_days
from competition.common.permissions import CompetitionViewer, get_course_viewer
from competition.exports.competition_spec import build_competition_spec, create_draft_from_spec
from competition.models import Competition, Course, Role

DAYS_IN_52_WEEKS = 364


def list_destination_courses(viewer: CompetitionViewer) -> QuerySet[Course]:
    """Return the courses in which the viewer's user is an instructor."""
    return Course.objects.filter(
        enrolments__user=viewer.user, enrolments__dropped=False, enrolments__role=Role.INSTRUCTOR
    )


def suggest_clone_deadline(competition: Competition) -> datetime:
    """Return the deadline of `competition` 52 weeks later, with the same weekday and time of day."""
    return add_days(competition.deadline, DAYS_IN_52_WEEKS, competition.course.zone)


def clone_competition(
    viewer: CompetitionViewer, deadline: datetime, course: str = "", slug: str = "", title: str = ""
) -> CompetitionViewer:
    """Copy the competition as a draft in the course with the slug `course`, and return a viewer of the draft.

    The draft gets the settings, data files, answer key, baselines and grading scheme, and shares no stored
    file with the original. See `create_draft_from_spec` for the other parameters.
    """
    spec, source = build_competition_spec(viewer), viewer.competition
    draft_viewer = create_draft_from_spec(
        get_course_viewer(viewer.user, course or viewer.course.slug), spec, slug, title, deadline
    )
    record_audit_entry(
        viewer, "export", f"Cloned it as {draft_viewer.competition.slug} in “{draft_viewer.course}”"
    )
    record_audit_entry(draft_viewer, "create", f"Cloned it from {source.slug} in “{viewer.course}”")
    return draft_viewer
