"""The routes of `competition.notifications`."""

from pathlib import PurePosixPath

from competition.notifications.announcements import create_announcement
from competition.notifications.ical import get_calendar_feed_path
from tests.access.route_spec import COURSE_MEMBERS, EVERYONE, INSTRUCTOR, OPERATOR, STAFF, RouteSpec


def add_announcement(scenario):
    return {"announcement_id": create_announcement(scenario.classroom.get_viewer(), "Welcome").pk}


def create_calendar_feed(scenario):
    path = get_calendar_feed_path(scenario.classroom.get_viewer(scenario.users["member"]))
    return {"secret": PurePosixPath(path).stem}


def build_announcement_data(scenario):
    return {"title": "News"}


ROUTES = [
    RouteSpec("manage_announcements", STAFF),
    RouteSpec("manage_announcements", STAFF, "post", data=build_announcement_data),
    RouteSpec("edit_announcement", STAFF, prepare=add_announcement),
    RouteSpec("edit_announcement", STAFF, "post", add_announcement, build_announcement_data),
    RouteSpec("remove_announcement", STAFF, "post", add_announcement),
    RouteSpec("set_reminder", INSTRUCTOR, "post", data=lambda scenario: {"hours": 48}),
    *(
        RouteSpec(f"{namespace}calendar", COURSE_MEMBERS, method)
        for namespace in ("", "api:")
        for method in ("get", "post")
    ),
    RouteSpec("calendar_feed", EVERYONE, prepare=create_calendar_feed),
    RouteSpec("api:announcements", COURSE_MEMBERS),
    RouteSpec("api:announcements", STAFF, "post", data=build_announcement_data),
    RouteSpec("api:announcement", STAFF, "patch", add_announcement, build_announcement_data),
    RouteSpec("api:announcement", STAFF, "delete", add_announcement),
    RouteSpec("api:reminder", STAFF),
    RouteSpec("api:reminder", INSTRUCTOR, "put", data=lambda scenario: {"hours_before": 48}),
    RouteSpec("api:mail_failures", OPERATOR),
    RouteSpec("api:mail_failures", OPERATOR, "post"),
]
