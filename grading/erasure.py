"""Erasure of the reports, marks and grades of one student, or of a whole course."""

from django.db import transaction
from django.db.models import QuerySet

from competition.common.storage import delete_files_on_commit
from competition.models import Course, Enrolment, Membership, Team
from competition.teams.merges import build_origin_filter
from grading.models import ItemMark, Override, Release, Report


@transaction.atomic
def erase_student_work(enrolment: Enrolment) -> None:
    """Delete the marks, overrides and released grades of `enrolment`. Call it before deleting memberships.

    A team's reports and marks are deleted too if the team never had another member. Otherwise they are kept
    for the other members, without the uploader, as is a report that another team adopted in a merge.
    """
    enrolment.marks.all().delete()
    enrolment.overrides.all().delete()
    enrolment.released_grades.all().delete()
    if enrolment.user is None:
        return
    solo_teams = _filter_solo_teams(enrolment)
    ItemMark.objects.filter(team__in=solo_teams).delete()
    _delete_reports(Report.objects.filter(team__in=solo_teams))
    course_reports = Report.objects.filter(team__competition__course=enrolment.course)
    course_reports.filter(uploader=enrolment.user).update(uploader=None)


def erase_course_work(course: Course) -> None:
    """Delete every report, mark, override and grade release of `course`. Schemes and weights are kept."""
    _delete_reports(Report.objects.filter(team__competition__course=course))
    for model in (ItemMark, Override, Release):
        model.objects.filter(competition__course=course).delete()


def _filter_solo_teams(enrolment: Enrolment) -> QuerySet[Team]:
    """Return the teams whose only member ever was `enrolment`, and the teams that merged into them."""
    memberships = Membership.objects.filter(competition__course=enrolment.course)
    student_memberships = memberships.filter(user=enrolment.user)
    other_memberships = memberships.exclude(user=enrolment.user)
    student_teams = Team.objects.filter(pk__in=student_memberships.values("team"))
    origin_teams = Team.objects.filter(pk__in=student_memberships.values("origin_team"))
    solo_origin_ids = [
        team.pk for team in origin_teams if not other_memberships.filter(build_origin_filter(team))
    ]
    unshared_teams = student_teams.exclude(pk__in=other_memberships.values("team"))
    # A group's team also belongs to the group's students who have no membership yet.
    other_groups = enrolment.course.enrolments.exclude(pk=enrolment.pk).exclude(group="").values("group")
    solo_teams = (unshared_teams | origin_teams.filter(pk__in=solo_origin_ids)).exclude(
        group__in=other_groups
    )
    return Team.objects.filter(merged_into__in=solo_teams) | solo_teams


def _delete_reports(reports: QuerySet[Report]) -> None:
    delete_files_on_commit(reports.values_list("file", flat=True))
    reports.delete()
