"""Announcements, which appear on a competition's overview page and can also be emailed."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConflictError, NotFoundError
from competition.common.markdown import validate_changed_markdown, validate_markdown
from competition.common.model_updates import save_changed_fields
from competition.common.permissions import CompetitionViewer
from competition.common.queue import wake_workers
from competition.models import Announcement, Lane


def list_announcements(viewer: CompetitionViewer) -> QuerySet[Announcement]:
    """Return the competition's announcements, newest first."""
    return viewer.competition.announcements.select_related("author")


def get_announcement(viewer: CompetitionViewer, announcement_id: int) -> Announcement:
    """Return the announcement `announcement_id`. Raise `NotFoundError` unless the competition has it."""
    if announcement := list_announcements(viewer).filter(pk=announcement_id).first():
        return announcement
    raise NotFoundError("announcement")


@transaction.atomic
def create_announcement(
    viewer: CompetitionViewer, title: str, body: str = "", *, by_mail: bool = False
) -> Announcement:
    """Post an announcement. With `by_mail`, a worker emails it once the competition is published.

    Raise `ConflictError` if `by_mail` is set and the site has no mail server.
    """
    viewer.require_staff()
    if by_mail and not settings.MAIL_IS_SET_UP:
        raise ConflictError("no_mail", "This site cannot send email. Post the announcement without it.")
    announcement = Announcement(
        competition=viewer.competition, author=viewer.user, title=title, body=body, to_mail=by_mail
    )
    announcement.full_clean()
    validate_markdown(body=body)
    announcement.save()
    record_audit_entry(viewer, "announcement", f"Announced “{announcement}”{', also by email' * by_mail}")
    if by_mail:
        wake_workers(Lane.BACKGROUND)
    return announcement


@transaction.atomic
def update_announcement(viewer: CompetitionViewer, announcement_id: int, **changes: str) -> Announcement:
    """Save `changes` to the title or body. The announcement is not emailed again."""
    viewer.require_staff()
    announcement = get_announcement(viewer, announcement_id)
    validate_changed_markdown(announcement, changes, "body")
    if description := save_changed_fields(announcement, changes):
        record_audit_entry(viewer, "announcement", f"Announcement “{announcement}”: {description}")
    return announcement


@transaction.atomic
def delete_announcement(viewer: CompetitionViewer, announcement_id: int) -> None:
    """Delete the announcement `announcement_id`, and log that."""
    viewer.require_staff()
    announcement = get_announcement(viewer, announcement_id)
    record_audit_entry(viewer, "announcement", f"Deleted the announcement “{announcement}”")
    announcement.delete()
