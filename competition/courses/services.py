"""Create, update and delete courses."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from competition.codes import new_code
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, RoleRequiredError
from competition.common.locking import lock_row, renew_board_version
from competition.common.model_updates import save_changed_fields
from competition.common.permissions import CourseViewer
from competition.common.slugs import generate_unique_slug
from competition.courses.selectors import is_course_empty
from competition.models import Course, Role, User

COURSE_SETTING_FIELDS = ("name", "time_zone", "accepts_code", "late_day_budget")


@transaction.atomic
def create_course(user: User, slug: str | None, settings: Mapping[str, Any]) -> CourseViewer:
    """Create a course with `user` as its instructor, and return their viewer.

    `settings` has values for `COURSE_SETTING_FIELDS`. If `slug` is None, one is generated from the name.
    """
    require_can_teach(user)
    course = Course(slug=slug or generate_unique_slug(Course, settings["name"]), **settings)
    course.full_clean()
    course.save()
    course.enrolments.create(user=user, role=Role.INSTRUCTOR, name=user.name, email=user.email)
    viewer = CourseViewer(user, course, Role.INSTRUCTOR)
    record_audit_entry(viewer, "create", f"Created “{course}”")
    return viewer


def require_can_teach(user: User) -> None:
    """Raise `RoleRequiredError` unless `user` may create courses."""
    if not user.can_teach:
        raise RoleRequiredError(
            "instructor_only", "Only instructors can create a course. Ask the site's operator."
        )


def update_course(viewer: CourseViewer, settings: Mapping[str, Any]) -> Course:
    """Save the changed `settings`, log them, and invalidate the cached leaderboards of the course."""
    viewer.require_instructor()
    with lock_row(course := viewer.course):
        if changes := save_changed_fields(course, settings):
            record_audit_entry(viewer, "settings", changes)
            for competition in course.competitions.order_by("pk"):
                renew_board_version(competition.pk)
    return course


def delete_course(viewer: CourseViewer) -> None:
    """Delete the viewer's course. Raise `ConflictError` unless `is_course_empty` holds."""
    viewer.require_instructor()
    with lock_row(course := viewer.course):
        # Unlike `lock_row`, FOR UPDATE also blocks the insertion of a competition or an enrolment.
        if not is_course_empty(Course.objects.select_for_update().get(pk=course.pk)):
            raise ConflictError(
                "not_empty", "Only a course without competitions and joined students can be deleted."
            )
        Course.objects.filter(pk=course.pk).delete()


@transaction.atomic
def regenerate_course_code(viewer: CourseViewer) -> Course:
    """Replace the course code, which invalidates the old one."""
    viewer.require_instructor()
    viewer.course.join_code = new_code()
    viewer.course.save(update_fields=["join_code"])
    record_audit_entry(viewer, "settings", "Replaced the course code")
    return viewer.course
