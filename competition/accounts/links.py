"""One-time sign-in and password reset links, which staff can distribute without a mail server."""

from allauth.account.forms import default_token_generator as reset_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.urls import reverse

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ForbiddenError, NotFoundError
from competition.common.permissions import CourseViewer
from competition.courses.selectors import get_enrolment
from competition.models import Course, Enrolment, Role, User


class SignInTokenGenerator(PasswordResetTokenGenerator):
    """Generates single-use tokens: the hash covers `last_login`, which changes at sign-in."""

    # Issued links are signed with this value, so it must not change.
    key_salt = "competition.accounts.SignInTokens"

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        # Django's hash value omits the microseconds, which would let a link work twice within one second.
        return f"{super()._make_hash_value(user, timestamp)}{user.last_login and user.last_login.microsecond}"


def create_sign_in_path(user: User) -> str:
    """Return the URL path of a link that signs in as `user` once."""
    return reverse("sign_in_link", args=[user.pk, SignInTokenGenerator().make_token(user)])


def get_user_by_sign_in_link(user_id: int, token: str) -> User:
    """Return the active user `user_id`. Raise `ForbiddenError` if `token` is invalid, used or expired."""
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user is None or not SignInTokenGenerator().check_token(user, token):
        raise ForbiddenError("link_expired", "This link has been used or has expired. Request a new one.")
    return user


def create_reset_path(user: User) -> str:
    """Return the URL path of a link that sets the password of `user` once."""
    url_kwargs = {"uidb36": user_pk_to_url_str(user), "key": reset_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=url_kwargs)


def create_student_reset_path(viewer: CourseViewer, enrolment_id: int) -> str:
    """Return a password reset path for the account of `enrolment_id`, and log that it was created.

    The link gives access to the whole account. Unless `viewer` is the operator, raise `ForbiddenError` if the
    account is anything other than a student in the viewer's own courses.
    """
    viewer.require_instructor()
    user = get_enrolment(viewer, enrolment_id).user
    if user is None:
        raise NotFoundError("account")
    if not viewer.user.is_operator and not _is_only_student_of(user, viewer.user):
        raise ForbiddenError(
            "ask_operator",
            "This account is also used outside your courses. Ask the site's operator to reset it.",
        )
    record_audit_entry(viewer, "people", f"Created a password reset link for {user.email}")
    return create_reset_path(user)


def _is_only_student_of(user: User, instructor: User) -> bool:
    taught_course_ids = (
        Enrolment.objects.active().filter(user=instructor, role=Role.INSTRUCTOR).values("course")
    )
    taught_courses = Course.objects.filter(pk__in=taught_course_ids)
    return not (
        user.can_teach
        or user.enrolments.exclude(course__in=taught_courses, role=Role.STUDENT).exists()
        or user.memberships.exclude(competition__course__in=taught_courses).exists()
    )
