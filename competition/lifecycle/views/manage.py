"""The dashboard and settings under Manage, and the actions that change a competition's state."""

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.baselines.selectors import list_baseline_summaries
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import add_errors_to_form, bind_form, build_confirm_callback
from competition.common.web.pages import STUDENT_VIEW_SESSION_KEY, render_page, require_competition_access
from competition.jobs.deferred_requests import run_in_worker
from competition.jobs.pages import show_progress
from competition.leaderboard.standings import get_standings
from competition.lifecycle.forms import CompetitionSettingsForm
from competition.lifecycle.selectors import (
    get_activity_statistics,
    get_release_blocker,
    has_student_work,
    list_findings,
)
from competition.lifecycle.services import (
    COMPETITION_SETTINGS,
    delete_draft,
    publish_competition,
    release_results,
    update_competition,
    withdraw_competition,
)


@require_competition_access(RequiredRole.STAFF)
def show_dashboard(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the competition's activity and the checklist from draft to grades."""
    competition, baselines = viewer.competition, list_baseline_summaries(viewer)
    return render_page(
        request,
        viewer,
        "competition/lifecycle/dashboard.html",
        stats=get_activity_statistics(competition),
        baselines=baselines,
        has_pass_mark=any(baseline.pass_mark for baseline in baselines),
        needs_pass_mark=get_standings(competition).baseline_rules.has_pass_mark,
        release_blocker=get_release_blocker(competition),
    )


@require_competition_access(RequiredRole.STAFF)
@show_progress
def show_findings(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Render the data checks. The dashboard loads them separately, because they read every data file."""
    return render_page(request, viewer, "competition/datafiles/findings.html", findings=list_findings(viewer))


@run_in_worker("Checking the data before publishing")
@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def publish_draft(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Publish the competition, after asking for any confirmation that it needs."""
    publish_competition(viewer, confirm=build_confirm_callback(request))
    messages.success(request, "Published the competition. Students can see it now.")
    return redirect("manage", viewer.competition.slug)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def release_private_results(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Release the private results, and redirect to the leaderboard."""
    release_results(viewer)
    messages.success(request, "Released the private results.")
    return redirect("leaderboard", viewer.competition.slug)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def discard_draft(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Delete the draft, and redirect to its course."""
    delete_draft(viewer)
    messages.success(request, f"Deleted “{viewer.competition}”.")
    return redirect("course", viewer.course.slug)


@require_POST
@require_competition_access(RequiredRole.STAFF)
def toggle_student_view(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Switch this session between the staff view and the student view of the competition."""
    if request.session.pop(STUDENT_VIEW_SESSION_KEY, None) == viewer.competition.pk:
        return redirect("manage", viewer.competition.slug)
    request.session[STUDENT_VIEW_SESSION_KEY] = viewer.competition.pk
    return redirect("competition", viewer.competition.slug)


@require_competition_access(RequiredRole.INSTRUCTOR)
@lock_on_post
def edit_settings(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show and handle the settings form."""
    form = bind_form(
        request, CompetitionSettingsForm, initial=model_to_dict(viewer.competition, COMPETITION_SETTINGS)
    )
    if form.is_valid():
        with add_errors_to_form(form):
            update_competition(viewer, form.cleaned_data, confirm=build_confirm_callback(request))
            messages.success(request, "Saved the settings.")
            return redirect("manage_settings", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/lifecycle/settings.html",
        form=form,
        has_student_work=has_student_work(viewer.competition),
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def revert_to_draft(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Withdraw the published competition."""
    withdraw_competition(viewer)
    messages.success(request, "Withdrew the competition. It is a draft again, which students cannot see.")
    return redirect("manage", viewer.competition.slug)
