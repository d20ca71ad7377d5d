"""The Overview and Rules tabs."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.baselines.selectors import list_baseline_progress
from competition.common.deadlines import get_team_deadline, get_viewer_window
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.pages import render_page, require_competition_access
from competition.lifecycle.rules import accept_rules, get_rules_version, has_outdated_acceptance

MAX_SHOWN_ANNOUNCEMENTS = 20


@require_competition_access(RequiredRole.ANYONE)
def show_overview(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the competition's description, announcements, scoring, dates and baselines."""
    return render_page(
        request,
        viewer,
        "competition/lifecycle/overview.html",
        baseline_progress=list_baseline_progress(viewer),
        announcements=viewer.competition.announcements.all()[:MAX_SHOWN_ANNOUNCEMENTS],
        window=get_viewer_window(viewer),
        team_deadline=get_team_deadline(viewer.competition),
    )


@require_competition_access(RequiredRole.ANYONE)
def show_rules(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the rules, with a button to accept them if the viewer has not."""
    return render_page(
        request,
        viewer,
        "competition/lifecycle/rules.html",
        version=get_rules_version(viewer.competition.rules),
        is_outdated=has_outdated_acceptance(viewer),
    )


@require_POST
@require_competition_access(RequiredRole.ANYONE)
def accept_shown_rules(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Accept the version of the rules that the page showed, and redirect to the data files."""
    accept_rules(viewer, request.GET.get("version", ""))
    return redirect("data", viewer.competition.slug)
