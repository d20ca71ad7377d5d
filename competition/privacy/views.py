"""Pages that explain an erasure, and perform it after confirmation."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.forms import ReasonForm, add_errors_to_form, bind_form
from competition.common.web.pages import render_page, require_course_access
from competition.courses.selectors import get_enrolment
from competition.privacy.forms import CourseErasureForm
from competition.privacy.selectors import list_unfinished_competitions
from competition.privacy.services import erase_course, erase_student


@require_course_access(RequiredRole.INSTRUCTOR)
def confirm_student_erasure(request: HttpRequest, viewer: CourseViewer, enrolment_id: int) -> HttpResponse:
    """Explain what erasing a student deletes. A POST erases them."""
    enrolment, form = get_enrolment(viewer, enrolment_id), bind_form(request, ReasonForm)
    if form.is_valid():
        with add_errors_to_form(form):
            erase_student(viewer, enrolment_id, **form.cleaned_data)
            messages.success(request, "Erased the student's personal data.")
            return redirect("people", viewer.course.slug)
    return render_page(
        request, viewer, "competition/privacy/erase_student.html", enrolment=enrolment, form=form
    )


@require_course_access(RequiredRole.INSTRUCTOR)
def confirm_course_erasure(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Explain what erasing a course deletes. A POST erases it."""
    form = bind_form(request, CourseErasureForm)
    form.fields["confirmation"].label = f"To confirm, type {viewer.course.slug}"
    if form.is_valid():
        with add_errors_to_form(form):
            erase_course(viewer, **form.cleaned_data)
            messages.success(request, "Erased the students' personal data.")
            return redirect("course", viewer.course.slug)
    unfinished = list_unfinished_competitions(viewer.course)
    return render_page(
        request,
        viewer,
        "competition/privacy/erase_course.html",
        form=form,
        unfinished_competitions=unfinished,
    )
