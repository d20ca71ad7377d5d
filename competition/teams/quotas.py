"""Submission quotas. Usage is counted from the submissions on each call, so no counter can drift."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet, Sum

from competition.common.compiled_queries import precompile_query
from competition.common.dates import format_datetime, get_day_bounds
from competition.common.exceptions import RateLimitError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition, Enrolment, Membership, Submission, SubmissionTiming, Team, User
from competition.models.team_changes import Charge
from mlcore.formatting import format_count

MAX_INVALID_PER_HOUR = 100
# A team's stored files may total this multiple of the competition's size limit for one file.
MAX_STORED_SIZE_FACTOR = 100
HOUR = timedelta(hours=1)
# Matches the submissions that count against the daily and total limits.
IS_REGULAR = Q(charged=True, extra=False)


@dataclass(frozen=True)
class Quota:
    """A team's use of its submission limits at one time."""

    competition: Competition
    total_limit: int | None
    used_today: int
    used_total: int
    extra_left: int
    """The unused extra submissions that staff have granted."""
    next_day_start: datetime
    invalid_blocked_until: datetime | None
    """The end of the block that `MAX_INVALID_PER_HOUR` invalid files cause."""
    inherited_today: int
    inherited_total: int
    """The part of `used_total` that was submitted in the members' earlier teams."""
    is_disqualified: bool
    stored_bytes: int

    @property
    def daily_limit(self) -> int:
        return self.competition.daily_limit

    @property
    def total_left(self) -> int | None:
        return None if self.total_limit is None else max(0, self.total_limit - self.used_total)

    @property
    def regular_left(self) -> int:
        """The number of submissions left under the daily and total limits."""
        left_today = max(0, self.daily_limit - self.used_today)
        return left_today if self.total_left is None else min(left_today, self.total_left)

    @property
    def remaining(self) -> int:
        """The number of submissions that the team can make now, including extra submissions."""
        return 0 if self.is_disqualified else self.regular_left + self.extra_left

    @property
    def explanation(self) -> str:
        """A sentence on the counted submissions that were made in other teams, or "" if there are none."""
        if self.total_limit and self.inherited_total:
            count = f"{format_count(self.inherited_total, 'submission')} ({self.inherited_today} today)"
        elif self.inherited_today:
            count = format_count(self.inherited_today, "submission")
        else:
            return ""
        return f"This includes {count} from members' earlier teams: changing team does not reset the count."

    @property
    def resets_at(self) -> datetime | None:
        """When the daily limit resets, or None if the total limit is reached."""
        return None if self.total_left == 0 else self.next_day_start

    def require_remaining(self) -> None:
        """Raise `RateLimitError` if no submission or storage is left, or too many files were invalid."""
        zone = self.competition.course.zone
        if blocked_until := self.invalid_blocked_until:
            raise RateLimitError(
                "too_many_invalid",
                f"Your team submitted {MAX_INVALID_PER_HOUR} invalid files within an hour. "
                f"Try again on {format_datetime(blocked_until, zone)}.",
                blocked_until,
            )
        max_stored_bytes = MAX_STORED_SIZE_FACTOR * self.competition.active_solution.max_upload_bytes
        if self.stored_bytes >= max_stored_bytes:
            raise RateLimitError(
                "storage_limit",
                f"Your team's files have reached the storage limit of {max_stored_bytes // 2**20:,} MB. "
                "Ask the staff to delete some of them.",
                None,
            )
        if self.remaining:
            return
        if self.resets_at is None:
            detail = f"Your team has used its total limit of {self.total_limit}. {self.explanation}"
            raise RateLimitError("total_limit", detail.strip(), None)
        detail = f"Your team has used today's limit of {self.daily_limit}. {self.explanation}".strip()
        reset_time = format_datetime(self.resets_at, zone)
        raise RateLimitError("daily_limit", f"{detail} It resets on {reset_time}.", self.resets_at)


def get_quota(competition: Competition, team: Team | None, user: User, now: datetime) -> Quota:
    """Return the quota of `team` at `now`, or that of `user` if `team` is None.

    After the release, practice submissions have a separate daily count and no total limit.
    """
    today, tomorrow = get_day_bounds(now, competition.course.zone)
    is_practice = competition.released_at is not None
    count_usage, owner_id = (_count_team_usage, team.pk) if team else (_count_user_usage, user.pk)
    rows = count_usage(competition.pk, owner_id, today, tomorrow, now - HOUR)
    current_rows = [row for row in rows if (row["arrived"] == SubmissionTiming.PRACTICE) == is_practice]
    first_invalid_times = [row["first_invalid"] for row in rows if row["invalid"]]
    is_blocked = sum(row["invalid"] for row in rows) >= MAX_INVALID_PER_HOUR
    return Quota(
        competition,
        total_limit=None if is_practice else competition.total_limit,
        used_today=sum(row["today"] for row in current_rows),
        used_total=sum(row["total"] for row in current_rows),
        extra_left=max(0, team.extra_uploads - sum(row["extras"] for row in rows)) if team else 0,
        next_day_start=tomorrow,
        invalid_blocked_until=min(first_invalid_times) + HOUR if is_blocked else None,
        inherited_today=sum(row["inherited_today"] for row in current_rows),
        inherited_total=sum(row["inherited_total"] for row in current_rows),
        is_disqualified=bool(team and team.disqualified),
        stored_bytes=sum(row["stored_bytes"] or 0 for row in rows),
    )


def get_own_quota(viewer: CompetitionViewer, now: datetime) -> Quota:
    """Return the quota that applies to `viewer` at `now`."""
    return get_quota(viewer.competition, viewer.team, viewer.user, now)


def count_regular_submissions(team: Team) -> int:
    """Count the submissions that have used the limits of `team` or of its members' former teams."""
    return _filter_team_submissions(team.competition_id, team.pk).filter(IS_REGULAR).count()


@precompile_query
def _count_team_usage(
    competition_id: int, team_id: int, today: datetime, tomorrow: datetime, hour_ago: datetime
) -> QuerySet[Submission, Any]:
    extras = Count("pk", filter=Q(charged=True, extra=True, team=team_id))
    is_inherited = ~Q(team=team_id) | Q(origin_team__isnull=False)
    submissions = _filter_team_submissions(competition_id, team_id)
    return _count_usage(submissions, is_inherited, today, tomorrow, hour_ago).annotate(extras=extras)


@precompile_query
def _count_user_usage(
    competition_id: int, user_id: int, today: datetime, tomorrow: datetime, hour_ago: datetime
) -> QuerySet[Submission, Any]:
    charges = Charge.objects.filter(membership__competition=competition_id, membership__user=user_id)
    submissions = Submission.objects.filter(pk__in=charges.values("submission"))
    return _count_usage(submissions, Q(), today, tomorrow, hour_ago)


def _count_usage(
    submissions: QuerySet[Submission],
    is_inherited: Q,
    today: datetime,
    tomorrow: datetime,
    hour_ago: datetime,
) -> QuerySet[Submission, Any]:
    """Aggregate `submissions` into one row of counts for each value of `arrived`."""
    is_invalid = Q(charged=False, received_at__gt=hour_ago)
    is_today = Q(received_at__gte=today, received_at__lt=tomorrow)
    return submissions.values("arrived").annotate(
        total=Count("pk", filter=IS_REGULAR),
        today=Count("pk", filter=IS_REGULAR & is_today),
        inherited_total=Count("pk", filter=IS_REGULAR & is_inherited),
        inherited_today=Count("pk", filter=IS_REGULAR & is_inherited & is_today),
        invalid=Count("pk", filter=is_invalid),
        first_invalid=Min("received_at", filter=is_invalid),
        stored_bytes=Sum(
            "size", filter=~Q(file="") & (Q(charged=False) | Q(arrived=SubmissionTiming.PRACTICE))
        ),
    )


def _filter_team_submissions(competition_id: int, team_id: int) -> QuerySet[Submission]:
    """Return the team's submissions, and those of former teams that are charged to its members."""
    user_ids = Membership.objects.current().filter(team=team_id).values("user")
    dropped = Enrolment.objects.filter(
        course__competitions=competition_id, user=OuterRef("membership__user"), dropped=True
    )
    charges = Charge.objects.filter(
        ~Exists(dropped), membership__competition=competition_id, membership__user__in=user_ids
    )
    own_ids = Submission.objects.filter(team=team_id).values("pk")
    # With OR instead of a union, PostgreSQL scans every submission on the site.
    return Submission.objects.filter(pk__in=own_ids.union(charges.values("submission"), all=True))
