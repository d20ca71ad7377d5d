"""Routes for announcements, reminders, calendar feeds and failed emails."""

from django.urls import path

from competition.notifications.api import (
    AnnouncementDetailView,
    AnnouncementListView,
    CalendarFeedView,
    FailedEmailListView,
    ReminderView,
)
from competition.notifications.views import (
    edit_announcement,
    edit_reminder,
    manage_announcements,
    remove_announcement,
    serve_calendar_feed,
    show_calendar,
)

site_pages = [
    path("calendars/<slug:secret>.ics", serve_calendar_feed, name="calendar_feed"),
]

course_pages = [
    path("calendar/", show_calendar, name="calendar"),
]

manage_pages = [
    path("announcements/", manage_announcements, name="manage_announcements"),
    path("announcements/reminder/", edit_reminder, name="set_reminder"),
    path("announcements/<int:announcement_id>/", edit_announcement, name="edit_announcement"),
    path("announcements/<int:announcement_id>/remove/", remove_announcement, name="remove_announcement"),
]

site_api = [
    path("mail/failures/", FailedEmailListView.as_view(), name="mail_failures"),
]

course_api = [
    path("calendar/", CalendarFeedView.as_view(), name="calendar"),
]

competition_api = [
    path("announcements/", AnnouncementListView.as_view(), name="announcements"),
    path("announcements/<int:announcement_id>/", AnnouncementDetailView.as_view(), name="announcement"),
    path("reminder/", ReminderView.as_view(), name="reminder"),
]
