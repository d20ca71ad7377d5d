"""Queries on courses and enrolments."""

from django.db.models import Count, Q, QuerySet

from competition.common.exceptions import NotFoundError, ServiceError
from competition.common.permissions import CourseViewer
from competition.models import Course, Enrolment, Role, User

_NOT_DROPPED = Q(dropped=False)
# The keys are the values of the People page's `show` parameter.
ENROLMENT_FILTERS = {
    "students": _NOT_DROPPED & Q(role=Role.STUDENT, on_roster=True),
    "invited": _NOT_DROPPED & Q(user=None),
    "unconfirmed": _NOT_DROPPED & Q(role=Role.STUDENT, on_roster=False),
    "staff": _NOT_DROPPED & ~Q(role=Role.STUDENT),
    "removed": Q(dropped=True),
}


class InvalidInvitationError(NotFoundError):
    """The invitation was used, replaced or withdrawn. `detail` says which, if that is known."""

    def __init__(self, detail: str) -> None:
        ServiceError.__init__(self, "not_found", detail)


def list_course_viewers(user: User) -> list[CourseViewer]:
    """Return a viewer for each course that `user` has access to, newest course first."""
    enrolments = user.enrolments.active().select_related("course").order_by("-course")
    return [CourseViewer(user, enrolment.course, enrolment.role) for enrolment in enrolments]


def list_pending_courses(user: User) -> QuerySet[Course]:
    """Return the courses in which an instructor has yet to confirm `user`."""
    return Course.objects.filter(pk__in=Enrolment.objects.pending().filter(user=user).values("course"))


def is_course_empty(course: Course) -> bool:
    """Return whether `course` has no competition, and no student who has joined with an account."""
    joined_students = course.enrolments.active().filter(role=Role.STUDENT).exclude(user=None)
    return not course.competitions.exists() and not joined_students.exists()


def list_enrolments(viewer: CourseViewer) -> QuerySet[Enrolment]:
    """Return all enrolments of the course, including dropped ones. `viewer` must be staff."""
    viewer.require_staff()
    return viewer.course.enrolments.select_related("user")


def filter_enrolments(viewer: CourseViewer, filter_name: str) -> QuerySet[Enrolment]:
    """Return the enrolments that match `ENROLMENT_FILTERS[filter_name]`, or by default those not dropped."""
    return list_enrolments(viewer).filter(ENROLMENT_FILTERS.get(filter_name, _NOT_DROPPED))


def count_enrolments_by_filter(viewer: CourseViewer) -> dict[str, int]:
    """Return the number of enrolments that match each of `ENROLMENT_FILTERS`."""
    counts = {name: Count("pk", filter=condition) for name, condition in ENROLMENT_FILTERS.items()}
    return list_enrolments(viewer).aggregate(**counts)


def get_enrolment(viewer: CourseViewer, enrolment_id: int) -> Enrolment:
    """Return the enrolment `enrolment_id`. Raise `NotFoundError` unless it is in the viewer's course."""
    if enrolment := list_enrolments(viewer).filter(pk=enrolment_id).first():
        return enrolment
    raise NotFoundError("person")


def get_enrolment_by_invitation(secret: str, user: User | None = None) -> Enrolment:
    """Return the enrolment of the invitation `secret`.

    Raise `InvalidInvitationError` unless it exists, is active, and is either unbound or bound to `user`.
    """
    enrolment = Enrolment.objects.active().filter(invitation=secret).select_related("course").first()
    if enrolment is None:
        raise InvalidInvitationError(
            "This invitation was already used, replaced or withdrawn, or its link is incomplete. "
            "If you used it, sign in. Otherwise ask your instructor for a new link."
        )
    if enrolment.user not in (None, user):
        raise InvalidInvitationError(
            "This invitation has already been used. If that was you, sign in with the account that used it. "
            "Otherwise ask your instructor for a new link."
        )
    return enrolment
