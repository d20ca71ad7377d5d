"""A user's role in a course or a competition. Services take a viewer from this module, never a request."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from competition.common.compiled_queries import precompile_query
from competition.common.exceptions import ForbiddenError, NotFoundError, RoleRequiredError
from competition.models import Competition, Course, Enrolment, Role, Team, User

STAFF_ROLES = (Role.INSTRUCTOR, Role.ASSISTANT)


class RequiredRole(Enum):
    """The lowest role that a page or route admits, among the users who can see its course or competition."""

    ANYONE = auto()
    STAFF = auto()
    INSTRUCTOR = auto()


@dataclass(frozen=True)
class CourseViewer:
    """A user and their role in one course, for the duration of one request."""

    user: User
    course: Course
    role: str | None
    """None for an outsider in an open competition."""

    @property
    def scope(self) -> Course | Competition:
        """The course or competition that the request is about."""
        return self.course

    @property
    def is_staff(self) -> bool:
        """Whether the user is an instructor or a teaching assistant of the course."""
        return self.role in STAFF_ROLES

    @property
    def is_instructor(self) -> bool:
        """Whether the user is an instructor of the course."""
        return self.role == Role.INSTRUCTOR

    def require_role(self, required_role: RequiredRole) -> None:
        """Raise `RoleRequiredError` unless the user has at least `required_role`."""
        if required_role is RequiredRole.STAFF:
            self.require_staff()
        elif required_role is RequiredRole.INSTRUCTOR:
            self.require_instructor()

    def require_staff(self) -> None:
        """Raise `RoleRequiredError` unless the user is an instructor or a teaching assistant."""
        if not self.is_staff:
            raise RoleRequiredError("staff_only", "Only the course's staff can do this.")

    def require_instructor(self) -> None:
        """Raise `RoleRequiredError` unless the user is an instructor."""
        if not self.is_instructor:
            raise RoleRequiredError("instructor_only", "Only the course's instructors can do this.")


@dataclass(frozen=True)
class CompetitionViewer(CourseViewer):
    """A user and their role in one competition, for the duration of one request."""

    competition: Competition
    is_student_view: bool = False
    """True for a staff member who sees the competition with a student's permissions."""

    @property
    def scope(self) -> Competition:
        return self.competition

    @cached_property
    def team(self) -> Team | None:
        """The user's current team, if any."""
        return find_current_team(self.user, self.competition)

    @cached_property
    def must_accept_rules(self) -> bool:
        """Whether the user has yet to accept the current version of the competition's rules."""
        if self.is_staff or self.is_student_view or not self.competition.rules.strip():
            return False
        return not self.competition.acceptances.filter(user=self.user, is_current=True).exists()

    def as_student(self) -> CompetitionViewer:
        """Return this viewer with a student's permissions."""
        return replace(self, role=Role.STUDENT, is_student_view=True) if self.is_staff else self

    def require_rules_accepted(self) -> None:
        """Raise `ForbiddenError` if the user has yet to accept the rules."""
        if self.must_accept_rules:
            raise ForbiddenError("rules_not_accepted", "Accept the rules on the competition's page first.")


def get_course_viewer(user: User, slug: str) -> CourseViewer:
    """Return `user` as a viewer of the course with `slug`.

    Raise `ForbiddenError` if their enrolment is pending, and `NotFoundError` if they have no active one.
    """
    enrolment = (
        Enrolment.objects.active().filter(user=user, course__slug=slug).select_related("course").first()
    )
    if enrolment is None:
        _require_not_pending(user, course__slug=slug)
        raise NotFoundError("course")
    return CourseViewer(user, enrolment.course, enrolment.role)


def get_competition_viewer(user: User, slug: str) -> CompetitionViewer:
    """Return `user` as a viewer of the competition with `slug`.

    Raise `ForbiddenError` if their enrolment is pending, and `NotFoundError` if they may not see it.
    """
    if competitions := _list_visible_by_slug(user.pk, slug):
        return _build_competition_viewer(user, competitions[0])
    _require_not_pending(
        user, course__competitions__slug=slug, course__competitions__published_at__isnull=False
    )
    raise NotFoundError("competition")


def list_competition_viewers(user: User, **filters: object) -> list[CompetitionViewer]:
    """Return `user` as a viewer of each competition that is visible to them and matches `filters`."""
    return [
        _build_competition_viewer(user, competition)
        for competition in list_visible_competitions(user).filter(**filters)
    ]


def list_visible_competitions(user: User) -> QuerySet[Competition]:
    """Return the competitions that `user` may see, each annotated with their `role` in its course."""
    return _filter_visible_competitions(user.pk)


def find_current_team(user: User, competition: Competition) -> Team | None:
    """Return the team of `user` in `competition`, or None if they have none."""
    return next(iter(_list_current_teams(user.pk, competition.pk)), None)


def list_visible_courses(user: User) -> QuerySet[Course]:
    """Return the courses in which `user` has an active enrolment."""
    return Course.objects.filter(pk__in=Enrolment.objects.active().filter(user=user).values("course"))


def _require_not_pending(user: User, **filters: object) -> None:
    """Raise `ForbiddenError` if an enrolment of `user` that matches `filters` awaits confirmation."""
    if enrolment := Enrolment.objects.pending().filter(user=user, **filters).first():
        raise ForbiddenError(
            "awaiting_confirmation",
            f"Your request to join {enrolment.course} is waiting for an instructor to confirm it. "
            "To get access now, open your invitation link or verify an email address that is on the roster.",
        )


def _build_competition_viewer(user: User, competition: Competition) -> CompetitionViewer:
    return CompetitionViewer(user, competition.course, competition.role, competition)  # type: ignore[attr-defined]


def _filter_visible_competitions(user_id: int) -> QuerySet[Competition]:
    enrolments = Enrolment.objects.filter(course=OuterRef("course"), user=user_id).order_by()
    role = enrolments.active().values("role")
    # A dropped student does not count as an outsider, or they could still act for their team.
    is_outsider = Q(open_to_outsiders=True) & ~Exists(enrolments.filter(dropped=True))
    is_visible_to_students = Q(published_at__isnull=False) & (Q(role__isnull=False) | is_outsider)
    return (
        Competition.objects.annotate(role=Subquery(role))
        .filter(Q(role__in=STAFF_ROLES) | is_visible_to_students, import_expires_at=None)
        .select_related("course", "solution")
    )


@precompile_query
def _list_visible_by_slug(user_id: int, slug: str) -> QuerySet[Competition]:
    return _filter_visible_competitions(user_id).filter(slug=slug)


@precompile_query
def _list_current_teams(user_id: int, competition_id: int) -> QuerySet[Team]:
    return Team.objects.with_member(user_id, competition_id)
