"""Pages for the gradebook, a student's grade, overrides and grade releases."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import (
    add_errors_to_form,
    bind_form,
    build_confirm_callback,
    get_cleaned_data,
)
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list
from grading.gradebook.forms import GradeReleaseForm, OverrideForm
from grading.gradebook.overrides import get_override, remove_override, set_override
from grading.gradebook.release_checks import assess_release_readiness
from grading.gradebook.releases import release_grades
from grading.gradebook.selectors import get_gradebook
from grading.gradebook.summaries import build_histogram_chart, summarise_grades


@require_competition_access(RequiredRole.STAFF)
def show_gradebook(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List every roster student's grade, with the summary and the findings."""
    gradebook, columns = get_gradebook(viewer), ["name", "email", "team", "points"]
    summary = summarise_grades(gradebook.rows)
    return render_page(
        request,
        viewer,
        "grading/gradebook/gradebook.html",
        page=paginate_list(request, gradebook.rows, search=[*columns, "band"], sorts=columns),
        summary=summary,
        chart=build_histogram_chart({"Students": summary}),
        gradebook=gradebook,
        readiness=assess_release_readiness(gradebook),
    )


@require_competition_access(RequiredRole.STAFF)
def list_grade_changes(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """List the changes since the release, which an instructor can approve."""
    gradebook = get_gradebook(viewer)
    readiness = assess_release_readiness(gradebook)
    can_approve = viewer.is_instructor and not readiness.is_blocked
    return render_page(
        request,
        viewer,
        "grading/gradebook/changes.html",
        page=paginate_list(request, gradebook.differences, search=["name", "team", "causes"], sorts=[]),
        loss_count=sum(change.loses_points for change in readiness.approvable_changes),
        can_select=can_approve and gradebook.can_approve_partially and len(gradebook.differences) > 1,
        gradebook=gradebook,
        readiness=readiness,
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def confirm_grade_release(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Release the grades, or approve the changes that the form selects."""
    data = get_cleaned_data(request, GradeReleaseForm)
    release = release_grades(
        viewer,
        data["fingerprint"],
        enrolment_ids=data["student"] if data["only"] == "selected" else None,
        keep_higher=data["only"] == "no_losses",
        confirm=build_confirm_callback(request),
    )
    if release.partial:
        messages.success(request, "Those changes are approved. The ones below still need approval.")
        return redirect("grade_changes", viewer.competition.slug)
    messages.success(request, "The grades are released. Each student sees their own.")
    return redirect("gradebook", viewer.competition.slug)


@require_competition_access(RequiredRole.STAFF)
@lock_on_post
def show_student_grade(request: HttpRequest, viewer: CompetitionViewer, enrolment_id: int) -> HttpResponse:
    """Show the breakdown of one student's grade. On POST, save an override."""
    override = get_override(viewer, enrolment_id)
    initial = {"points": override.points, "excused": override.points is None} if override else {}
    form = bind_form(request, OverrideForm, initial=initial)
    if request.method == "POST":
        viewer.require_instructor()
    if form.is_valid():
        with add_errors_to_form(form):
            set_override(viewer, enrolment_id, form.cleaned_data["points"], form.cleaned_data["reason"])
            return redirect("student_grade", viewer.competition.slug, enrolment_id)
    gradebook = get_gradebook(viewer)

    return render_page(
        request,
        viewer,
        "grading/gradebook/student_grade.html",
        gradebook=gradebook,
        row=gradebook.get_row(enrolment_id),
        change=gradebook.find_difference(enrolment_id),
        override=override,
        form=form,
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def delete_override(request: HttpRequest, viewer: CompetitionViewer, enrolment_id: int) -> HttpResponse:
    """Restore a student's calculated grade."""
    remove_override(viewer, enrolment_id)
    return redirect("student_grade", viewer.competition.slug, enrolment_id)
