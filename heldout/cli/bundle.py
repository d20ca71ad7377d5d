"""`heldout bundle`: export and import a competition as one zip."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import click
lazy from django.core.files import File
lazy from django.urls import reverse

from heldout.environment import get_data_directory, get_site_url, set_up_django
from heldout.private_files import replace_atomically
lazy from competition.common.exceptions import ServiceError
lazy from competition.common.permissions import get_competition_viewer, get_course_viewer
lazy from competition.exports.bundles import export_bundle, import_bundle
lazy from competition.models import Enrolment, Role, User

instructor_option = click.option(
    "--as", "email", help="The email address of the acting instructor. Required if the course has several."
)


@click.group()
def bundle() -> None:
    """Export a competition as one file, or import one. Run this on the server."""


@bundle.command("export")
@click.argument("competition")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@instructor_option
def export_competition(competition: str, file: Path, overwrite: bool, email: str | None) -> None:
    """Write COMPETITION's settings, data, answer key, baselines and grading scheme to FILE, a zip."""
    if file.exists() and not overwrite:
        raise click.ClickException(f"{file} exists. To replace it, add --overwrite.")
    set_up_django(migrate=True)
    with _convert_errors():
        instructor = _get_instructor(email, "competition", course__competitions__slug=competition)
        chunks = export_bundle(get_competition_viewer(instructor, competition))
        with replace_atomically(file) as temporary_path, temporary_path.open("wb") as target:
            target.writelines(chunks)
    click.echo(f"Wrote {file}. It contains the answer key, so do not share it with students.")


@bundle.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--course", required=True, help="The short name of the course to import into.")
@click.option("--slug", default="", help="The new competition's short name.")
@click.option("--title", default="", help="The new competition's title. [default: the bundle's]")
@click.option(
    "--deadline",
    type=click.DateTime(["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"]),
    help="The new deadline, in the course's time zone. All other dates shift by the same amount.",
)
@instructor_option
def import_competition(
    file: Path, course: str, slug: str, title: str, deadline: datetime | None, email: str | None
) -> None:
    """Create a draft competition from FILE."""
    set_up_django(migrate=True)
    if deadline and not 1970 < deadline.year < 3000:
        raise click.BadParameter("The year must be from 1971 to 2999.", param_hint="--deadline")
    with _convert_errors(), file.open("rb") as source:
        viewer = get_course_viewer(_get_instructor(email, "course", course__slug=course), course)
        deadline = deadline and deadline.replace(tzinfo=viewer.course.zone)
        draft = import_bundle(viewer, File(source), slug, title, deadline).competition
    click.echo(f"Created the draft {draft.slug}: {get_site_url()}{reverse('manage', args=[draft.slug])}")


def _get_instructor(email: str | None, object_name: str, **filters: str) -> User:
    """Return the active instructor who matches `filters`, and `email` if it is given.

    The services check this user's role, and the audit log records them. `object_name` is the kind of object
    that `filters` names, for the error message.
    """
    enrolments = Enrolment.objects.active().filter(role=Role.INSTRUCTOR, **filters)
    users_by_email = {enrolment.user.email: enrolment.user for enrolment in enrolments if enrolment.user}
    if not users_by_email:
        raise click.ClickException(f"There is no such {object_name} in {get_data_directory()}.")
    matches = [
        user for user_email, user in users_by_email.items() if not email or user_email == email.lower()
    ]
    if len(matches) != 1:
        raise click.ClickException(f"Choose the acting instructor with --as: {', '.join(users_by_email)}.")
    return matches[0]


@contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except (ServiceError, OSError) as error:
        raise click.ClickException(str(error)) from None
