"""The Team tab, on which students create and change their own team."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from competition.common.deadlines import get_team_deadline
from competition.common.http import get_received_at
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.teams.change_requests import TeamChangeRequest
from competition.teams.forms import TeamCodeForm, TeamNameForm, read_change_request
from competition.teams.services import (
    can_change_team,
    create_team,
    join_team,
    leave_team,
    merge_teams,
    rename_team,
)


@require_competition_access(RequiredRole.ANYONE)
def show_own_team(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the viewer's team. On POST, join or merge into the team that has the posted code."""
    if viewer.must_accept_rules:
        return redirect("rules", viewer.competition.slug)
    code_form = bind_form(request, TeamCodeForm, initial={"code": request.GET.get("code")})
    if code_form.is_valid():
        change_team = merge_teams if "merge" in request.POST else join_team
        with add_errors_to_form(code_form):
            change_request = read_change_request(request, _get_shown_team_id(request))
            team = change_team(viewer, code_form.cleaned_data["code"], change_request)
            messages.success(request, f"You are in “{team}”.")
            return redirect("team", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/teams/own_team.html",
        team=viewer.team,
        members=list(viewer.team.members) if viewer.team else [],
        can_change=can_change_team(viewer),
        team_deadline=get_team_deadline(viewer.competition),
        name_form=TeamNameForm(initial={"name": viewer.team.name if viewer.team else ""}),
        code_form=code_form,
    )


@require_POST
@require_competition_access(RequiredRole.ANYONE)
@lock_on_post
def save_team_name(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Rename the team that the page showed, or create a team if it showed none."""
    if team_id := _get_shown_team_id(request):
        change_request = read_change_request(request, team_id)
        # Checked before the form, which would report another team's name as a concurrent rename.
        change_request.require_expected_team(viewer.user, viewer.team)
        name = get_cleaned_data(request, TeamNameForm, initial={"name": str(viewer.team)})["name"]
        rename_team(viewer, name, change_request)
    else:
        create_team(viewer, get_cleaned_data(request, TeamNameForm)["name"], read_change_request(request))
    return redirect("team", viewer.competition.slug)


@require_POST
@require_competition_access(RequiredRole.ANYONE)
def leave_own_team(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Remove the viewer from their team. The button has already asked for confirmation."""
    leave_team(viewer, TeamChangeRequest(get_received_at(request), _get_shown_team_id(request)))
    messages.success(request, "You left the team.")
    return redirect("team", viewer.competition.slug)


def _get_shown_team_id(request: HttpRequest) -> int | None:
    return forms.IntegerField(required=False).clean(request.POST.get("shown_team_id"))
