"""The home page, and the pages of a course and its people."""

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from competition.common.http import get_site_url
from competition.common.permissions import (
    CourseViewer,
    RequiredRole,
    list_competition_viewers,
    list_visible_courses,
)
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import get_request_user, render_page, require_course_access
from competition.common.web.pagination import paginate_queryset
from competition.courses.enrolments import (
    invite_person,
    join_course_by_code,
    unbind_account,
    update_enrolment,
)
from competition.courses.forms import (
    CourseCodeForm,
    CourseSettingsForm,
    EnrolmentForm,
    InviteForm,
    NewCourseForm,
)
from competition.courses.selectors import (
    count_enrolments_by_filter,
    filter_enrolments,
    get_enrolment,
    is_course_empty,
    list_pending_courses,
)
from competition.courses.services import (
    COURSE_SETTING_FIELDS,
    create_course,
    delete_course,
    regenerate_course_code,
    require_can_teach,
    update_course,
)
from competition.invitations.selectors import get_invitation_path, get_invitation_report
from competition.models import Enrolment
from competition.rosters.confirmation import list_matching_roster_rows, list_unbound_roster_rows

PEOPLE_SORT_FIELDS = {name: name for name in ("name", "email", "student_number", "group", "role")}


def show_home(request: HttpRequest) -> HttpResponse:
    """List the user's courses and competitions. A POST joins a course by its code."""
    user = get_request_user(request)
    form = bind_form(request, CourseCodeForm, initial={"code": request.GET.get("code")})
    if form.is_valid():
        with add_errors_to_form(form):
            course = join_course_by_code(user, form.cleaned_data["code"])
            is_pending = course in list_pending_courses(user)
            return redirect("home") if is_pending else redirect("course", course.slug)
    viewers = list_competition_viewers(user)
    courses = [
        (course, [viewer for viewer in viewers if viewer.course == course])
        for course in list_visible_courses(user)
    ]
    open_competition_viewers = [viewer for viewer in viewers if viewer.role is None]
    context = {
        "form": form,
        "courses": courses,
        "open_competition_viewers": open_competition_viewers,
        "pending_courses": list_pending_courses(user),
    }
    return render(request, "competition/courses/home.html", context)


def add_course(request: HttpRequest) -> HttpResponse:
    """Show the form for a new course, and create the course."""
    require_can_teach(get_request_user(request))
    form = bind_form(request, NewCourseForm)
    if form.is_valid():
        with add_errors_to_form(form):
            viewer = create_course(get_request_user(request), None, form.cleaned_data)
            return redirect("course", viewer.course.slug)
    return render(request, "competition/courses/new.html", {"form": form})


@require_course_access(RequiredRole.ANYONE)
def show_course(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """List the competitions of a course."""
    enrolments = viewer.course.enrolments
    return render_page(
        request,
        viewer,
        "competition/courses/course.html",
        viewers=list_competition_viewers(viewer.user, course=viewer.course),
        enrolment=enrolments.get(user=viewer.user),
        student_count=enrolments.roster().count(),
    )


@require_course_access(RequiredRole.INSTRUCTOR)
@lock_on_post
def edit_course(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Show and save the course's settings."""
    form = bind_form(request, CourseSettingsForm, initial=model_to_dict(viewer.course, COURSE_SETTING_FIELDS))
    if form.is_valid():
        with add_errors_to_form(form):
            update_course(viewer, form.cleaned_data)
            messages.success(request, "Saved the settings.")
            return redirect("course_settings", viewer.course.slug)
    is_empty = is_course_empty(viewer.course)
    return render_page(request, viewer, "competition/courses/settings.html", form=form, is_empty=is_empty)


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def remove_course(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Delete an empty course."""
    delete_course(viewer)
    messages.success(request, f"Deleted “{viewer.course}”.")
    return redirect("home")


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def replace_course_code(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Generate a new course code."""
    regenerate_course_code(viewer)
    messages.success(request, "Replaced the course code. The old code no longer works.")
    return redirect("people", viewer.course.slug)


@require_course_access(RequiredRole.STAFF)
def list_people(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """List the course's enrolments. An instructor's POST invites one person."""
    form = bind_form(request, InviteForm)
    if request.method == "POST":
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            return redirect("person", viewer.course.slug, invite_person(viewer, **form.cleaned_data).pk)
    enrolments = filter_enrolments(viewer, request.GET.get("show", ""))
    page = paginate_queryset(
        request, enrolments, search=[*PEOPLE_SORT_FIELDS, "username", "user__email"], sorts=PEOPLE_SORT_FIELDS
    )
    return render_page(
        request,
        viewer,
        "competition/courses/people.html",
        form=form,
        page=page,
        filter_counts=count_enrolments_by_filter(viewer),
        pending_count=viewer.course.enrolments.pending().count(),
        invitation_report=get_invitation_report(viewer) if viewer.is_instructor else None,
        site_url=get_site_url(request),
    )


@require_course_access(RequiredRole.STAFF)
def show_person(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Show one enrolment, with the forms that change it."""
    enrolment = get_enrolment(viewer, enrolment_id)
    path = get_invitation_path(viewer, enrolment)
    return render_page(
        request,
        viewer,
        "competition/courses/person.html",
        enrolment=enrolment,
        invitation_url=path and get_site_url(request) + path,
        form=EnrolmentForm(initial=_get_initial_values(enrolment)),
        unbound_rows=list_unbound_roster_rows(viewer),
        matching_rows=list_matching_roster_rows(viewer, enrolment),
    )


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
@lock_on_post
def edit_person(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Save a person's role, and drop or restore them."""
    initial = _get_initial_values(get_enrolment(viewer, enrolment_id))
    update_enrolment(viewer, enrolment_id, **get_cleaned_data(request, EnrolmentForm, initial=initial))
    messages.success(request, "Saved.")
    return redirect("person", viewer.course.slug, enrolment_id)


@require_POST
@require_course_access(RequiredRole.INSTRUCTOR)
def unbind_person(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Remove the account from a roster row."""
    unbind_account(viewer, enrolment_id)
    return redirect("person", viewer.course.slug, enrolment_id)


def _get_initial_values(enrolment: Enrolment) -> dict[str, str | bool]:
    return {"role": enrolment.role, "dropped": enrolment.dropped}
