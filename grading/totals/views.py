"""The Grades tab of a course."""

from contextlib import nullcontext

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from competition.common.locking import lock_scope
from competition.common.permissions import CourseViewer, RequiredRole
from competition.common.web.forms import bind_form
from competition.common.web.pages import render_page, require_course_access
from competition.common.web.pagination import paginate_list
from competition.jobs.pages import show_progress
from grading.totals.forms import WeightsForm
from grading.totals.selectors import get_course_totals, list_weighted_competitions
from grading.totals.services import set_weights


@require_course_access(RequiredRole.ANYONE)
@show_progress
def show_course_totals(request: HttpRequest, viewer: CourseViewer) -> HttpResponse:
    """Show all totals to staff, or their own to a student. On POST, save the weights."""
    if request.method == "POST":
        viewer.require_instructor()
    if not viewer.is_staff:
        rows = get_course_totals(viewer).rows
        return render_page(request, viewer, "grading/totals/own_total.html", total=rows[0] if rows else None)
    # Unlike `lock_on_post`, this releases the lock before a rejected form waits for the totals.
    with lock_scope(viewer) if request.method == "POST" else nullcontext():
        form = bind_form(request, WeightsForm, columns=list_weighted_competitions(viewer.course))
        if form.is_valid():
            set_weights(viewer, form.cleaned_data)
            messages.success(request, "The weights are saved.")
            return redirect("course_grades", viewer.course.slug)
    totals = get_course_totals(viewer)
    page = paginate_list(
        request, totals.rows, search=["name", "email"], sorts=["name", "percent", "late_days_left"]
    )
    return render_page(
        request, viewer, "grading/totals/totals.html", columns=totals.columns, page=page, form=form
    )
