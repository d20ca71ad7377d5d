"""Pages for announcements, the reminder setting and calendar feeds."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST, require_safe

from competition.common.http import get_site_url
from competition.common.permissions import CompetitionViewer, CourseViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access, require_course_access
from competition.common.web.pagination import paginate_items
from competition.notifications.announcements import (
    create_announcement,
    delete_announcement,
    get_announcement,
    list_announcements,
    update_announcement,
)
from competition.notifications.forms import EditAnnouncementForm, NewAnnouncementForm, ReminderForm
from competition.notifications.ical import (
    get_calendar_feed_owner,
    get_calendar_feed_path,
    list_calendar_events,
    regenerate_calendar_feed,
    render_calendar,
)
from competition.notifications.reminders import get_reminder_hours, set_reminder_hours


@require_competition_access(RequiredRole.STAFF)
def manage_announcements(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the announcements and show the reminder setting. A POST creates an announcement."""
    form = bind_form(request, NewAnnouncementForm)
    if form.is_valid():
        with add_errors_to_form(form):
            create_announcement(viewer, **form.cleaned_data)
            messages.success(request, "Posted on the competition's Overview page.")
            return redirect("manage_announcements", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/notifications/announcements.html",
        form=form,
        page=paginate_items(request, list_announcements(viewer)),
        reminder_form=ReminderForm(initial=_get_reminder_values(viewer)),
    )


@require_competition_access(RequiredRole.STAFF)
@lock_on_post
def edit_announcement(request: HttpRequest, viewer: CompetitionViewer, announcement_id: int) -> HttpResponse:
    """Show and save an announcement's title and body."""
    announcement = get_announcement(viewer, announcement_id)
    form = bind_form(
        request, EditAnnouncementForm, initial={"title": announcement.title, "body": announcement.body}
    )
    if form.is_valid():
        update_announcement(viewer, announcement_id, **form.cleaned_data)
        return redirect("manage_announcements", viewer.competition.slug)
    return render_page(request, viewer, "competition/notifications/edit_announcement.html", form=form)


@require_POST
@require_competition_access(RequiredRole.STAFF)
def remove_announcement(
    request: HttpRequest, viewer: CompetitionViewer, announcement_id: int
) -> HttpResponse:
    """Delete an announcement."""
    delete_announcement(viewer, announcement_id)
    return redirect("manage_announcements", viewer.competition.slug)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
@lock_on_post
def edit_reminder(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Save the time of the deadline reminder."""
    set_reminder_hours(
        viewer, **get_cleaned_data(request, ReminderForm, initial=_get_reminder_values(viewer))
    )
    messages.success(request, "Saved.")
    return redirect("manage_announcements", viewer.competition.slug)


def _get_reminder_values(viewer: CompetitionViewer) -> dict[str, int]:
    return {"hours": get_reminder_hours(viewer.competition)}


@require_course_access(RequiredRole.ANYONE)
def show_calendar(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Show the viewer's dates and feed URL. A POST replaces the URL."""
    if request.method == "POST":
        regenerate_calendar_feed(viewer)
        messages.success(request, "Replaced the calendar URL. The old URL no longer works.")
        return redirect("calendar", viewer.course.slug)
    feed_url = get_site_url(request) + get_calendar_feed_path(viewer)
    return render_page(
        request,
        viewer,
        "competition/notifications/calendar.html",
        feed_url=feed_url,
        subscription_url=f"webcal:{feed_url.partition(':')[2]}",
        events=list_calendar_events(viewer),
    )


@login_not_required
@require_safe
@cache_control(private=True, no_cache=True)
def serve_calendar_feed(request: HttpRequest, secret: str) -> HttpResponse:
    """Serve the iCalendar feed that has `secret`, without a session."""
    content = render_calendar(get_calendar_feed_owner(secret), get_site_url(request))
    return HttpResponse(content, content_type="text/calendar; charset=utf-8")
