"""Digests of everything that calculated grades depend on, which are much cheaper than the grades.

Scores, teams, settings, schemes, marks, overrides and extensions change only with a new `board_version`. The
roster and reports change without one. No grade depends on the current time.
"""

from django.db.models import Count, Max

from competition.common.versions import compute_version
from competition.models import Course
from grading.models import Report

# Any enrolment can matter: a dropped student's extension still applies to their team.
ENROLMENT_COLUMNS = ("pk", "user", "group", "role", "on_roster", "pending", "dropped")


def get_grade_versions(course: Course) -> dict[int, str]:
    """Return a digest of the inputs of each competition's calculated grades, by competition id.

    With free late days, it also covers the competitions that are due earlier, because they use those days.
    """
    enrolments = compute_version(list(course.enrolments.order_by("pk").values_list(*ENROLMENT_COLUMNS)))
    late_reports = _summarise_late_reports(course) if course.late_day_budget else {}
    versions, earlier_version = {}, ""
    for competition_id, board_version in course.competitions.values_list("pk", "board_version"):
        inputs = enrolments, board_version, late_reports.get(competition_id), earlier_version
        versions[competition_id] = compute_version(inputs)
        if course.late_day_budget:
            earlier_version = versions[competition_id]
    return versions


def _summarise_late_reports(course: Course) -> dict[int, list[int]]:
    """Return the count and the last id of the late reports, by competition id.

    Until it is marked, a report affects grades only by using free late days.
    """
    reports = Report.objects.filter(team__competition__course=course, arrived_late=True)
    rows = reports.values_list("team__competition").annotate(Count("pk"), Max("pk"))
    return {competition_id: summary for competition_id, *summary in rows}
