"""When a team may submit. The deadline banner, deadline enforcement and grading all use this module."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, TextChoices, When

from competition.common.compiled_queries import precompile_query
from competition.common.dates import add_days, format_datetime
from competition.common.exceptions import ConflictError, ForbiddenError
from competition.common.permissions import CompetitionViewer
from competition.common.student_teams import get_teams_by_enrolment
from competition.models import (
    Competition,
    Course,
    Enrolment,
    Extension,
    Membership,
    SubmissionTiming,
    Team,
    User,
)
from competition.models.extensions import PREDICTION_EXTENSION_TARGETS


class CompetitionPhase(TextChoices):
    """The state of a competition for one team, as the deadline banner shows it."""

    DRAFT = "draft"
    UPCOMING = "upcoming"
    OPEN = "open"
    LATE = "late", "Late period"
    CLOSED = "closed"
    RELEASED = "released", "Results released"


class ExtendedDate(NamedTuple):
    """The columns of an `Extension` that affect a submission window."""

    extends: str
    deadline: datetime
    forgives_only: bool


@dataclass(frozen=True)
class SubmissionWindow:
    """The period in which one team may submit, with its extensions applied."""

    competition: Competition
    deadline: datetime
    """The deadline for submissions. Graded items and checkpoints have their own due dates."""
    extended_dates: tuple[ExtendedDate, ...] = ()

    def get_extended_date(self, extends: str, default: datetime) -> datetime:
        """Return the latest of `default` and the deadlines of the extensions that name `extends`."""
        return max([default, *(date.deadline for date in self.extended_dates if date.extends == extends)])

    @property
    def is_extended(self) -> bool:
        """Whether an extension has moved the deadline for submissions."""
        return self.deadline > self.competition.deadline

    @property
    def on_time_until(self) -> datetime:
        """The end of the grace period."""
        return self.get_late_day_end(0)

    @property
    def closes_at(self) -> datetime:
        """The latest time of receipt at which a submission can earn points."""
        end, released_at = self.get_late_day_end(self.competition.late_days), self.competition.released_at
        # An extension that is granted after the release waives lateness, but does not reopen submissions.
        return min(end, released_at) if released_at and self.is_extended else end

    def count_days_late(self, received_at: datetime) -> int:
        """Return the number of started late days at `received_at`. A calendar day can have 23 or 25 hours."""
        days = max(0, (received_at - self.on_time_until).days - 1)
        while received_at > self.get_late_day_end(days):
            days += 1
        return days

    def get_timing(self, received_at: datetime) -> SubmissionTiming | None:
        """Return the timing of a submission received at `received_at`, or None if it would be rejected."""
        # No comparison with `released_at`: a clock that steps back must not reopen the competition.
        if self.competition.released_at:
            return SubmissionTiming.PRACTICE
        if not has_opened(self.competition, received_at) or received_at > self.closes_at:
            return None
        return SubmissionTiming.ON_TIME if received_at <= self.on_time_until else SubmissionTiming.LATE

    def get_phase(self, now: datetime) -> CompetitionPhase:
        """Return the phase of the competition for this team at `now`."""
        if self.competition.published_at is None:
            return CompetitionPhase.DRAFT
        if timing := self.get_timing(now):
            return {
                SubmissionTiming.ON_TIME: CompetitionPhase.OPEN,
                SubmissionTiming.LATE: CompetitionPhase.LATE,
                SubmissionTiming.PRACTICE: CompetitionPhase.RELEASED,
            }[timing]
        return CompetitionPhase.CLOSED if has_opened(self.competition, now) else CompetitionPhase.UPCOMING

    def require_open(self, received_at: datetime) -> SubmissionTiming:
        """Return the timing of a submission received at `received_at`, or raise `ForbiddenError`."""
        require_opened(self.competition, received_at)
        if timing := self.get_timing(received_at):
            return timing
        raise ForbiddenError(
            "closed",
            f"Submissions closed on {format_datetime(self.closes_at, self.competition.course.zone)}.",
        )

    def get_late_day_end(self, day: int) -> datetime:
        """Return the end of late day number `day`, grace period included. Day 0 ends at the deadline."""
        grace = timedelta(minutes=self.competition.grace_minutes)
        return add_days(self.deadline, day, self.competition.course.zone) + grace


def get_submission_window(competition: Competition, team: Team | None, user: User) -> SubmissionWindow:
    """Return the window of `team`, or that of `user` if `team` is None."""
    group = None
    if team is None and competition.teams_from_groups:
        # The user's first submission will assign them to their group's team.
        grouped_enrolments = competition.course.enrolments.filter(user=user).exclude(group="")
        if group := grouped_enrolments.values_list("group", flat=True).first():
            team = competition.teams.active().filter(group=group).first()
    rows = _list_own_extended_dates(competition.pk, team.pk if team else None, user.pk, group)
    return _build_window(competition, rows)


def require_submission_timing(
    competition: Competition, team: Team | None, user: User, received_at: datetime
) -> SubmissionTiming:
    """Return the timing of a submission of `team` or `user` at `received_at`, or raise `ForbiddenError`."""
    # An extension only postpones the deadline, so none is read for a submission that is on time without one.
    if get_default_window(competition).get_timing(received_at) == SubmissionTiming.ON_TIME:
        return SubmissionTiming.ON_TIME
    return get_submission_window(competition, team, user).require_open(received_at)


@precompile_query
def _list_own_extended_dates(
    competition_id: int, team_id: int | None, user_id: int, group: str | None
) -> QuerySet[Any, Any]:
    """Return the extensions of a team, of a user, and of the group's students who have no team.

    This relies on `precompile_query` binding None as NULL. With the ORM's `IS NULL`, a user without a team
    would get the extension of every other student who has none.
    """
    own_filter = (
        Q(effective_team_id=team_id)
        | Q(enrolment__user=user_id)
        | Q(effective_team_id=None, enrolment__group=group)
    )
    return (
        list_extensions_with_effective_team()
        .filter(own_filter, competition=competition_id)
        .values_list(*ExtendedDate._fields)
    )


def get_student_window(competition: Competition, student: Enrolment) -> SubmissionWindow:
    """Return the window of a roster student, who may have neither an account nor a team."""
    if team := get_teams_by_enrolment(competition, [student]).get(student.pk):
        return get_team_windows(competition)[team.id]
    own_filter = Q(enrolment=student)
    if competition.teams_from_groups and student.group:
        own_filter |= Q(effective_team_id=None, enrolment__group=student.group)
    own_extensions = list_extensions_with_effective_team().filter(own_filter, competition=competition)
    return _build_window(competition, own_extensions.values_list(*ExtendedDate._fields))


def list_extensions_with_effective_team() -> QuerySet[Any]:
    """Return all extensions, annotated with `effective_team_id`: the team to which each now applies.

    `effective_team_id` is None while the student who was granted the extension has no team.
    """
    memberships = Membership.objects.filter(
        competition=OuterRef("competition"), user=OuterRef("enrolment__user")
    )
    group_teams = Team.objects.active().filter(
        ~Q(group=""),
        competition=OuterRef("competition"),
        competition__teams_from_groups=True,
        group=OuterRef("enrolment__group"),
    )
    effective_team_id = Case(
        When(enrolment=None, then="team"),
        When(Exists(memberships), then=memberships.current().values("team")),
        default=group_teams.values("pk"),
        output_field=BigIntegerField(),
    )
    return Extension.objects.annotate(effective_team_id=effective_team_id)


def get_viewer_window(viewer: CompetitionViewer) -> SubmissionWindow:
    """Return the window of the viewer's team, or the viewer's own if they have no team."""
    return get_submission_window(viewer.competition, viewer.team, viewer.user)


def get_extended_windows(competition: Competition) -> dict[int, SubmissionWindow]:
    """Return the window of each team that has an extension, by team id."""
    rows_by_team = defaultdict(list)
    for team_id, *row in _list_extended_dates(competition.pk):
        rows_by_team[team_id].append(row)
    return {team_id: _build_window(competition, rows) for team_id, rows in rows_by_team.items() if team_id}


@precompile_query
def _list_extended_dates(competition_id: int) -> QuerySet[Any, Any]:
    return (
        list_extensions_with_effective_team()
        .filter(competition=competition_id)
        .values_list("effective_team_id", *ExtendedDate._fields)
    )


def get_team_windows(competition: Competition) -> Mapping[int, SubmissionWindow]:
    """Return a mapping from any team's id to its window."""
    default_window = get_default_window(competition)
    return defaultdict(lambda: default_window, get_extended_windows(competition))


def get_default_window(competition: Competition) -> SubmissionWindow:
    """Return the window of a team that has no extension."""
    return SubmissionWindow(competition, competition.deadline)


def get_longest_window(competition: Competition) -> SubmissionWindow:
    """Return a window with the latest extension of any team or student applied."""
    return _build_window(competition, competition.extensions.values_list(*ExtendedDate._fields))


def _build_window(competition: Competition, rows: Iterable[Iterable[Any]]) -> SubmissionWindow:
    dates = tuple(map(ExtendedDate._make, rows))
    deadlines = [date.deadline for date in dates if date.extends in PREDICTION_EXTENSION_TARGETS]
    return SubmissionWindow(competition, max([competition.deadline, *deadlines]), dates)


def has_opened(competition: Competition, now: datetime) -> bool:
    """Return whether the opening time of `competition`, if it has one, is at or before `now`."""
    return competition.opens_at is None or now >= competition.opens_at


def require_opened(competition: Competition, now: datetime) -> None:
    """Raise `ForbiddenError` if `competition` has not opened at `now`."""
    if competition.opens_at and not has_opened(competition, now):
        opening_time = format_datetime(competition.opens_at, competition.course.zone)
        raise ForbiddenError("not_open", f"The competition opens on {opening_time}.")


def require_lateness_shown(course: Course, days_late: int, shown_days_late: int | None) -> None:
    """Raise `ConflictError` if an upload could use more free late days than its page showed.

    `shown_days_late` is None if the upload does not come from a page.
    """
    if course.late_day_budget and shown_days_late is not None and days_late > shown_days_late:
        raise ConflictError(
            "later_than_shown",
            "A deadline passed while the page was open, so the file was not submitted. "
            "Check below what it costs now, and submit it again if you agree.",
        )


def get_team_deadline(competition: Competition) -> datetime:
    """Return the time from which students can no longer change teams."""
    return min(competition.team_deadline or competition.deadline, competition.deadline)


def count_open_days(competition: Competition, now: datetime) -> int:
    """Return the number of calendar days on which `competition` has been open, including that of `now`."""
    start = max(competition.opens_at or competition.created_at, competition.published_at or now)
    zone = competition.course.zone
    return max(1, (now.astimezone(zone).date() - start.astimezone(zone).date()).days + 1)
