"""The example course of `heldout serve --demo`. Its scores come from real models and the real scorer."""

import click
from django.db import transaction

from competition.accounts.links import create_sign_in_path
from competition.models import Course, User
from heldout.demo.course import COURSE_SLUG, INSTRUCTOR_EMAIL, get_student_email
lazy from heldout.demo.term import populate_demo


def prepare_demo() -> dict[str, str]:
    """Create the demo course unless it exists, and return a new one-time sign-in path for each role.

    Raise ClickException if the database contains another course.
    """
    with transaction.atomic():
        if not Course.objects.filter(slug=COURSE_SLUG, enrolments__user__email=INSTRUCTOR_EMAIL).exists():
            _populate_empty_database()
    emails_by_purpose = {
        "Sign in as the instructor": INSTRUCTOR_EMAIL,
        "Sign in as a student": get_student_email(1),
    }
    users = User.objects.in_bulk(emails_by_purpose.values(), field_name="email")
    return {
        purpose: create_sign_in_path(users[email])
        for purpose, email in emails_by_purpose.items()
        if email in users
    }


def _populate_empty_database() -> None:
    if Course.objects.exists():
        raise click.ClickException(
            "This database contains real courses, so the demo was not added. "
            "Unset HELDOUT_DATA_DIR and DATABASE_URL, or point them at an empty directory and database."
        )
    click.echo("Training and scoring the demo's models. This is done once.", err=True)
    populate_demo()
