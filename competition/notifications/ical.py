"""A user's deadlines in a course, as an iCalendar feed."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from icalendar import Calendar, Event

from competition.codes import new_secret
from competition.common.dates import format_datetime
from competition.common.deadlines import get_team_deadline, get_viewer_window
from competition.common.exceptions import NotFoundError
from competition.common.hooks import hooks
from competition.common.permissions import (
    CompetitionViewer,
    CourseViewer,
    get_course_viewer,
    list_competition_viewers,
)
from competition.models import CalendarFeed, Competition

# A new salt would change every event's UID, and subscribed calendars would show each event twice.
UID_SALT = "competition.control.calendar"


class CalendarEvent(NamedTuple):
    """One date of a competition. `kind` is part of the event's UID, so its values must not change."""

    competition: Competition
    kind: str
    title: str
    starts_at: datetime


def get_calendar_feed_path(viewer: CourseViewer) -> str:
    """Return the URL path of the viewer's feed, creating the feed if necessary.

    Calendar applications cannot sign in, so the path contains a secret.
    """
    feed, _ = CalendarFeed.objects.get_or_create(course=viewer.course, user=viewer.user)
    return reverse("calendar_feed", args=[feed.secret])


def regenerate_calendar_feed(viewer: CourseViewer) -> None:
    """Replace the secret of the viewer's feed, which invalidates its old URL."""
    viewer.course.calendar_feeds.filter(user=viewer.user).update(secret=new_secret())


def get_calendar_feed_owner(secret: str) -> CourseViewer:
    """Return the viewer whose feed has `secret`. Raise `NotFoundError` if there is no such active user."""
    feeds = CalendarFeed.objects.filter(user__is_active=True).select_related("user", "course")
    if feed := feeds.filter(secret=secret).first():
        return get_course_viewer(feed.user, feed.course.slug)
    raise NotFoundError("calendar")


def list_calendar_events(viewer: CourseViewer) -> list[CalendarEvent]:
    """Return the viewer's dates in the course's published competitions, earliest first."""
    competition_viewers = list_competition_viewers(
        viewer.user, course=viewer.course, published_at__isnull=False
    )
    events = chain.from_iterable(map(_iter_competition_events, competition_viewers))
    return sorted(events, key=lambda event: event.starts_at)


def render_calendar(viewer: CourseViewer, site_url: str) -> bytes:
    """Return the viewer's events in iCalendar format. `site_url` is the prefix of each event's link."""
    calendar = Calendar()
    calendar.add("prodid", "-//Heldout//Deadlines//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", _collapse_whitespace(viewer.course.name))
    calendar.add("refresh-interval", timedelta(hours=1), parameters={"VALUE": "DURATION"})
    for competition, kind, title, starts_at in list_calendar_events(viewer):
        event = Event()
        # The UID does not depend on the time, so a changed deadline updates the existing event.
        event.add("uid", salted_hmac(UID_SALT, f"{competition.pk} {kind}", algorithm="sha256").hexdigest())
        event.add("dtstamp", timezone.now())
        event.add("dtstart", starts_at)
        event.add("summary", _collapse_whitespace(f"{competition}: {title}"))
        event.add("description", format_datetime(starts_at, viewer.course.zone))
        event.add("url", site_url + reverse("competition", args=[competition.slug]))
        event.add("transp", "TRANSPARENT")
        calendar.add_component(event)
    return calendar.to_ical()


def _iter_competition_events(viewer: CompetitionViewer) -> Iterator[CalendarEvent]:
    competition, window = viewer.competition, get_viewer_window(viewer)
    if competition.opens_at:
        yield CalendarEvent(competition, "opens", "opens", competition.opens_at)
    team_deadline = get_team_deadline(competition)
    if team_deadline < competition.deadline and not competition.teams_from_groups:
        yield CalendarEvent(competition, "teams", "team deadline", team_deadline)
    title = "your extended deadline" if window.is_extended else "deadline"
    yield CalendarEvent(competition, "deadline", title, window.deadline)
    if competition.late_days:
        yield CalendarEvent(competition, "late", "late period ends", window.closes_at)
    for name, title, due_at, closes_at in hooks.grading.list_due_dates(viewer):
        yield CalendarEvent(competition, name, f"{title} is due", due_at)
        if closes_at > due_at + timedelta(minutes=competition.grace_minutes):
            yield CalendarEvent(competition, f"late {name}", f"late period for {title} ends", closes_at)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
