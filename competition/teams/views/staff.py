"""The Manage pages on which staff inspect and change teams."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from competition.common.deadlines import get_submission_window
from competition.common.permissions import CompetitionViewer, RequiredRole
from competition.common.web.edit_forms import lock_on_post
from competition.common.web.forms import ReasonForm, add_errors_to_form, bind_form, get_cleaned_data
from competition.common.web.pages import render_page, require_competition_access
from competition.common.web.pagination import paginate_list, paginate_queryset
from competition.teams.forms import (
    DisqualificationForm,
    ExtraSubmissionsForm,
    StaffTeamNameForm,
    StudentMoveForm,
    read_change_request,
)
from competition.teams.quotas import get_quota
from competition.teams.selectors import (
    get_team_change,
    get_team_summary,
    list_former_memberships,
    list_participants,
    list_team_changes,
    list_team_summaries,
)
from competition.teams.staff_services import (
    grant_extra_submissions,
    move_student,
    preview_undo,
    undo_team_change,
    update_team,
)


@require_competition_access(RequiredRole.STAFF)
def list_teams(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the teams, and the students who have none."""
    page = paginate_list(
        request,
        list_team_summaries(viewer),
        search=["name", "member_search_text"],
        sorts=["name", "size", "uploads", "last_upload_at"],
    )
    return render_page(
        request,
        viewer,
        "competition/teams/team_list.html",
        page=page,
        students_without_team=[student for student in list_participants(viewer) if student.team_id is None],
    )


@require_competition_access(RequiredRole.STAFF)
def show_team(request: HttpRequest, viewer: CompetitionViewer, team_id: int) -> HttpResponse:
    """Show a team's members and quota, with the forms that change it."""
    summary, competition = get_team_summary(viewer, team_id), viewer.competition
    team = competition.teams.get(pk=team_id)
    return render_page(
        request,
        viewer,
        "competition/teams/team_detail.html",
        team=summary,
        former_memberships=list_former_memberships(viewer, team_id),
        quota=get_quota(competition, team, viewer.user, timezone.now()),
        window=get_submission_window(competition, team, viewer.user),
        extra_submissions_form=ExtraSubmissionsForm(auto_id="grant_%s"),
        rename_form=StaffTeamNameForm(auto_id="rename_%s", initial={"name": summary.name}),
        disqualification_form=DisqualificationForm(
            auto_id="disqualification_%s", initial={"disqualified": not summary.disqualified}
        ),
    )


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
@lock_on_post
def edit_team(request: HttpRequest, viewer: CompetitionViewer, team_id: int) -> HttpResponse:
    """Rename the team if a name was posted, and otherwise disqualify or reinstate it."""
    form_class = StaffTeamNameForm if "name" in request.POST else DisqualificationForm
    initial = {"name": get_team_summary(viewer, team_id).name}
    update_team(viewer, team_id, **get_cleaned_data(request, form_class, initial=initial))
    messages.success(request, "Saved the team.")
    return redirect("manage_team", viewer.competition.slug, team_id)


@require_POST
@require_competition_access(RequiredRole.INSTRUCTOR)
def edit_extra_submissions(request: HttpRequest, viewer: CompetitionViewer, team_id: int) -> HttpResponse:
    """Grant or revoke a team's extra submissions."""
    team = grant_extra_submissions(viewer, team_id, **get_cleaned_data(request, ExtraSubmissionsForm))
    messages.success(request, f"Extra submissions granted so far: {team.extra_uploads}.")
    return redirect("manage_team", viewer.competition.slug, team_id)


@require_competition_access(RequiredRole.INSTRUCTOR)
def edit_student_team(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show and handle the form that moves a student to another team."""
    initial = {"user_id": request.GET.get("student"), "team_id": request.GET.get("team")}
    form = bind_form(request, StudentMoveForm, viewer=viewer, initial=initial)
    if form.is_valid():
        with add_errors_to_form(form):
            shown_team_id = _get_shown_team_id(request, form.cleaned_data["user_id"])
            change_request = read_change_request(request, shown_team_id)
            target = move_student(viewer, **form.cleaned_data, request=change_request)
            messages.success(request, f"The student is now in “{target}”.")
            return redirect("manage_team", viewer.competition.slug, target.pk)
    return render_page(request, viewer, "competition/teams/move_student.html", form=form)


def _get_shown_team_id(request: HttpRequest, user_id: int) -> int | None:
    """Return the id of the team in which the move page showed the student with `user_id`."""
    team_ids = forms.JSONField(required=False).clean(request.POST.get("shown_team_ids"))
    return team_ids.get(str(user_id)) if isinstance(team_ids, dict) else None


@require_competition_access(RequiredRole.STAFF)
def show_team_changes(request: HttpRequest, viewer: CompetitionViewer) -> HttpResponse:
    """Show the changes of all teams, or of the one in the query parameter `team`."""
    team_id = forms.IntegerField(required=False).clean(request.GET.get("team"))
    team = get_team_summary(viewer, team_id) if team_id else None
    search_fields = [
        "source__name",
        "target__name",
        "membership__user__name",
        "previous_membership__user__name",
    ]
    page = paginate_queryset(request, list_team_changes(viewer, team_id), search=search_fields, sorts={})
    return render_page(request, viewer, "competition/teams/change_list.html", page=page, team=team)


@require_competition_access(RequiredRole.INSTRUCTOR)
def confirm_undo(request: HttpRequest, viewer: CompetitionViewer, change_id: int) -> HttpResponse:
    """Show the effects of undoing a team change, and undo it on POST."""
    team_change, form = get_team_change(viewer, change_id), bind_form(request, ReasonForm)
    if form.is_valid():
        with add_errors_to_form(form):
            undo_team_change(viewer, change_id, form.cleaned_data["reason"], read_change_request(request))
            messages.success(request, f"Undone: {team_change}.")
            return redirect("team_changes", viewer.competition.slug)
    return render_page(
        request,
        viewer,
        "competition/teams/undo_change.html",
        change=team_change,
        preview=preview_undo(viewer, change_id),
        form=form,
    )
