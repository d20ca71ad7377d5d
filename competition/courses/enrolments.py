"""Create and change enrolments, and bind accounts to them.

An unverified email address never makes anyone a roster student. An account is bound to a roster row only by
the row's one-time invitation, by a verified address (including one from single sign-on), or by staff. Every
change first locks the course's row.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from allauth.account.models import EmailAddress
from django.db.models import QuerySet

from competition.codes import new_secret, normalise_code
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, ForbiddenError, NotFoundError
from competition.common.locking import lock_competition, lock_row
from competition.common.permissions import CourseViewer, find_current_team
from competition.common.rate_limits import limit_wrong_codes
from competition.courses.selectors import get_enrolment, get_enrolment_by_invitation
from competition.models import Course, Enrolment, Role, User
from competition.teams.memberships import is_only_member, lock_team, remove_team_member


def invite_person(viewer: CourseViewer, email: str, name: str = "", role: str = Role.STUDENT) -> Enrolment:
    """Add an enrolment for `email`, and bind it if an account has verified that address.

    Raise `ConflictError` if the roster already has `email`.
    """
    with _lock_as_instructor(viewer):
        enrolment = Enrolment(course=viewer.course, email=email.strip().lower(), name=name.strip(), role=role)
        enrolment.full_clean()
        if viewer.course.enrolments.filter(email=enrolment.email, on_roster=True).exists():
            raise ConflictError("already_listed", f"{enrolment.email} is already in this course.")
        enrolment.save()
        bind_verified_accounts(viewer.course.enrolments.filter(pk=enrolment.pk))
        record_audit_entry(viewer, "people", f"Added {enrolment} as {role}")
        enrolment.refresh_from_db()
        return enrolment


def accept_invitation(user: User, secret: str) -> Enrolment:
    """Bind `user` to the enrolment of the invitation `secret`. The call is idempotent.

    Raise `InvalidInvitationError` if the invitation is not usable, and `ConflictError` if `user` already has
    another roster row in the course.
    """
    with lock_row(get_enrolment_by_invitation(secret, user).course):
        enrolment = get_enrolment_by_invitation(secret, user)
        if enrolment.user is None and not _bind_accounts([(enrolment, user)]):
            raise ConflictError("already_enrolled", f"This account is already in “{enrolment.course}”.")
        return enrolment


def join_course_by_code(user: User, code: str) -> Course:
    """Enrol `user` in the course with `code`, but not on its roster. If it has one, the enrolment is
    `pending`.

    Raise `NotFoundError` for an unknown code, and `ForbiddenError` if `user` was dropped from the course.
    """
    with limit_wrong_codes(user):
        course = Course.objects.filter(join_code=normalise_code(code), accepts_code=True).first()
        if course is None:
            raise NotFoundError("course code")
    with lock_row(course):
        has_roster = course.enrolments.filter(role=Role.STUDENT, on_roster=True).exists()
        defaults = {"on_roster": False, "pending": has_roster, "name": user.name, "email": user.email}
        enrolment, _ = course.enrolments.get_or_create(user=user, defaults=defaults)
    if enrolment.dropped:
        raise ForbiddenError("dropped", "You were dropped from this course. Contact its staff.")
    return course


def add_to_roster(viewer: CourseViewer, enrolment_id: int, roster_row_id: int | None = None) -> Enrolment:
    """Confirm a user who joined by code, as a new roster student or as the person in `roster_row_id`.

    Return the roster row. Raise `ConflictError` if the user is on the roster or that row has an account.
    """
    with _lock_as_instructor(viewer):
        enrolment = get_enrolment(viewer, enrolment_id)
        if enrolment.on_roster or (user := enrolment.user) is None:
            raise ConflictError("on_roster", f"{enrolment} is already on the roster.")
        if roster_row_id is None:
            enrolment.on_roster, enrolment.pending = True, False
            enrolment.save(update_fields=["on_roster", "pending"])
        else:
            enrolment = get_enrolment(viewer, roster_row_id)
            if enrolment.user or not _bind_accounts([(enrolment, user)]):
                raise ConflictError("already_bound", f"{enrolment} already has an account.")
        record_audit_entry(viewer, "people", f"Confirmed the account {user.email} as {enrolment}")
        return enrolment


def update_enrolment(
    viewer: CourseViewer, enrolment_id: int, *, role: str | None = None, dropped: bool | None = None
) -> Enrolment:
    """Change another person's `role`, or drop or restore them. Their submissions and marks are kept."""
    with _lock_as_instructor(viewer):
        enrolment = _get_other_enrolment(viewer, enrolment_id)
        if role is not None and role != enrolment.role:
            # Assigning a role confirms the person, so that no roster row can replace this enrolment later.
            enrolment.role, enrolment.on_roster, enrolment.pending = Role(role), True, False
            record_audit_entry(viewer, "people", f"Changed the role of {enrolment} to {role}")
        is_restored = enrolment.dropped and dropped is False
        if dropped is not None and dropped != enrolment.dropped:
            enrolment.dropped = dropped
            record_audit_entry(viewer, "people", f"{'Dropped' if dropped else 'Restored'} {enrolment}")
        enrolment.save(update_fields=["role", "on_roster", "pending", "dropped"])
        if is_restored:
            bind_verified_accounts(viewer.course.enrolments.filter(pk=enrolment.pk))
        return get_enrolment(viewer, enrolment_id)


def unbind_account(viewer: CourseViewer, enrolment_id: int) -> Enrolment:
    """Remove the account from a roster row, and replace the row's invitation.

    Raise `ConflictError` if the enrolment is not on the roster.
    """
    with _lock_as_instructor(viewer):
        enrolment = _get_other_enrolment(viewer, enrolment_id)
        if not enrolment.on_roster:
            raise ConflictError("not_on_roster", f"{enrolment} joined by code. Drop them instead.")
        if enrolment.user:
            _leave_open_teams(viewer.course, enrolment.user)
        enrolment.user, enrolment.invitation = None, new_secret()
        enrolment.save(update_fields=["user", "invitation"])
        record_audit_entry(viewer, "people", f"Unlinked the account of {enrolment} and replaced the link")
        return enrolment


def claim_enrolments(user: User) -> None:
    """Bind `user` to the unbound enrolments, in any course, that list a verified address of theirs."""
    verified_emails = EmailAddress.objects.filter(user=user, verified=True).values("email")
    bind_verified_accounts(Enrolment.objects.filter(email__in=verified_emails))


def bind_verified_accounts(enrolments: QuerySet[Enrolment]) -> None:
    """Bind each of `enrolments` that is unbound to the account that has verified its email address."""
    unbound = enrolments.filter(user=None, dropped=False).exclude(email="")
    addresses = EmailAddress.objects.filter(verified=True, email__in=unbound.values("email"))
    user_by_email = {address.email: address.user for address in addresses.select_related("user")}
    if not user_by_email:
        return
    with ExitStack() as locks:
        for course in Course.objects.filter(pk__in=unbound.values("course")).order_by("pk"):
            locks.enter_context(lock_row(course))
        rows = unbound.select_for_update(no_key=True)
        _bind_accounts([(row, user_by_email[row.email]) for row in rows if row.email in user_by_email])


@contextmanager
def _lock_as_instructor(viewer: CourseViewer) -> Iterator[None]:
    """Open a transaction, lock the course, and check under that lock that `viewer` is still an instructor."""
    viewer.require_instructor()
    with lock_row(viewer.course):
        roles = viewer.course.enrolments.active().filter(user=viewer.user).values_list("role", flat=True)
        replace(viewer, role=roles.first()).require_instructor()
        yield


def _bind_accounts(pairs: list[tuple[Enrolment, User]]) -> list[Enrolment]:
    """Bind each unbound enrolment to its user, and return those that were bound. Lock the courses first.

    A user's enrolment by course code is deleted. A user who is already on the roster is skipped.
    """
    existing = Enrolment.objects.filter(
        course__in={enrolment.course_id for enrolment, _ in pairs}, user__in={user.pk for _, user in pairs}
    )
    by_course_and_user = {(enrolment.course_id, enrolment.user_id): enrolment for enrolment in existing}
    bound, replaced_ids, renamed_users = [], [], []
    for enrolment, user in pairs:
        if previous := by_course_and_user.get((enrolment.course_id, user.pk)):
            if previous.on_roster:
                continue
            replaced_ids.append(previous.pk)
        enrolment.user = user
        by_course_and_user[enrolment.course_id, user.pk] = enrolment
        bound.append(enrolment)
        if not user.name and enrolment.name:
            user.name = enrolment.name[: User.name.field.max_length]
            renamed_users.append(user)
    Enrolment.objects.filter(pk__in=replaced_ids).delete()
    # Upserts, because `bulk_update` takes seconds to build its query for a large class.
    upsert_options: dict[str, Any] = {"update_conflicts": True, "unique_fields": ["id"]}
    Enrolment.objects.bulk_create(bound, update_fields=["user"], **upsert_options)
    User.objects.bulk_create(renamed_users, update_fields=["name"], **upsert_options)
    return bound


def _leave_open_teams(course: Course, user: User) -> None:
    """Remove `user` from shared teams in open competitions, where they keep access without an enrolment."""
    for competition in course.competitions.filter(open_to_outsiders=True).order_by("pk"):
        with lock_competition(competition):
            if (team := find_current_team(user, competition)) and not is_only_member(team, user):
                remove_team_member(lock_team(team), user)


def _get_other_enrolment(viewer: CourseViewer, enrolment_id: int) -> Enrolment:
    """Return the enrolment `enrolment_id`. Raise `ConflictError` if it is the viewer's own."""
    enrolment = get_enrolment(viewer, enrolment_id)
    if enrolment.user == viewer.user:
        raise ConflictError("own_enrolment", "Ask another instructor to change your own enrolment.")
    return enrolment
