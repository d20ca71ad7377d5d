"""Forms of the team pages."""

import json
from typing import Any

from django import forms
from django.http import HttpRequest

from competition.common.http import get_received_at
from competition.common.model_fields import MAX_TYPED_CODE_LENGTH, build_form_field
from competition.common.permissions import CompetitionViewer
from competition.common.web.edit_forms import EditForm
from competition.common.web.forms import ReasonForm
from competition.models import Team
from competition.teams.change_requests import NO_TEAM, TeamChangeRequest
from competition.teams.selectors import list_participants, list_team_summaries
from competition.teams.staff_services import MAX_EXTRA_SUBMISSIONS_PER_GRANT


def read_change_request(request: HttpRequest, expected_team_id: int | None = None) -> TeamChangeRequest:
    """Return a `TeamChangeRequest` that accepts only the effects which `request` has confirmed."""
    confirmed_codes = request.POST.getlist("confirmed")
    return TeamChangeRequest(get_received_at(request), expected_team_id, confirmed_codes)


class TeamNameForm(EditForm):
    """Creates or renames a student's own team."""

    name = build_form_field(Team, "name", label="Team name")


class TeamCodeForm(forms.Form):
    """Identifies the team to join or merge into."""

    code = forms.CharField(label="Team code", max_length=MAX_TYPED_CODE_LENGTH)


class StaffTeamNameForm(EditForm, ReasonForm):
    """Renames any team."""

    name = build_form_field(Team, "name", label="New name")
    field_order = ["name"]


class DisqualificationForm(ReasonForm):
    """Disqualifies or reinstates a team."""

    disqualified = forms.BooleanField(required=False, widget=forms.HiddenInput)


class ExtraSubmissionsForm(ReasonForm):
    """Grants or revokes a team's extra submissions."""

    count = forms.IntegerField(
        label="Number of submissions",
        initial=1,
        max_value=MAX_EXTRA_SUBMISSIONS_PER_GRANT,
        help_text="A negative number revokes extra submissions.",
    )
    field_order = ["count"]


class StudentMoveForm(ReasonForm):
    """Moves a student. `team_ids_json` records each student's team as shown, to detect an outdated page."""

    user_id = forms.TypedChoiceField(label="Student", coerce=int)
    team_id = forms.TypedChoiceField(label="To", coerce=int, empty_value=None, required=False)
    bring_uploads = forms.BooleanField(
        label="Also move the student's individual work",
        initial=True,
        required=False,
        help_text="Their submissions, reports and marks as a team of one. You can review what moves first.",
    )
    field_order = ["user_id", "team_id", "bring_uploads"]

    def __init__(self, *args: Any, viewer: CompetitionViewer, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        competition, teams, students = (
            viewer.competition,
            list_team_summaries(viewer),
            list_participants(viewer),
        )
        self.team_ids_json = json.dumps({student.user_id: student.team_id or NO_TEAM for student in students})
        team_names: dict[int | None, str] = {team.id: team.name for team in teams}
        student_choices = [
            (
                student.user_id,
                f"{student.name}, {student.email} ({team_names.get(student.team_id, 'no team')})",
            )
            for student in students
        ]
        team_choices = [
            (team.id, f"{team.name} ({team.size} of {competition.max_team_size})") for team in teams
        ]
        default_label = (
            "Their roster group's team" if competition.teams_from_groups else "A team of their own"
        )
        self.fields["user_id"].choices = [("", "Choose…"), *student_choices]  # type: ignore[attr-defined]
        self.fields["team_id"].choices = [("", default_label), *team_choices]  # type: ignore[attr-defined]
