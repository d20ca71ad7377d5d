"""URL patterns of the team pages and API."""

from django.urls import path

from competition.teams.api.staff import (
    ExtraSubmissionsView,
    MoveParticipantView,
    ParticipantListView,
    TeamChangeListView,
    TeamChangeUndoView,
    TeamDetailView,
)
from competition.teams.api.student import (
    JoinTeamView,
    LeaveTeamView,
    MergeTeamView,
    OwnTeamView,
    TeamListView,
)
from competition.teams.views.staff import (
    confirm_undo,
    edit_extra_submissions,
    edit_student_team,
    edit_team,
    list_teams,
    show_team,
    show_team_changes,
)
from competition.teams.views.student import leave_own_team, save_team_name, show_own_team

competition_pages = [
    path("team/", show_own_team, name="team"),
    path("team/name/", save_team_name, name="name_team"),
    path("team/leave/", leave_own_team, name="leave_team"),
]

manage_pages = [
    path("teams/", list_teams, name="manage_teams"),
    path("teams/move/", edit_student_team, name="move_student"),
    path("teams/changes/", show_team_changes, name="team_changes"),
    path("teams/changes/<int:change_id>/undo/", confirm_undo, name="undo_team_change"),
    path("teams/<int:team_id>/", show_team, name="manage_team"),
    path("teams/<int:team_id>/change/", edit_team, name="change_team"),
    path("teams/<int:team_id>/grant/", edit_extra_submissions, name="grant_extra_submissions"),
]

competition_api = [
    path("teams/", TeamListView.as_view(), name="teams"),
    path("teams/own/", OwnTeamView.as_view(), name="own_team"),
    path("teams/join/", JoinTeamView.as_view(), name="join_team"),
    path("teams/merge/", MergeTeamView.as_view(), name="merge_team"),
    path("teams/leave/", LeaveTeamView.as_view(), name="leave_team"),
    path("teams/<int:team_id>/", TeamDetailView.as_view(), name="manage_team"),
    path(
        "teams/<int:team_id>/extra-uploads/", ExtraSubmissionsView.as_view(), name="grant_extra_submissions"
    ),
    path("team-changes/", TeamChangeListView.as_view(), name="team_changes"),
    path("team-changes/<int:change_id>/undo/", TeamChangeUndoView.as_view(), name="undo_team_change"),
    path("participants/", ParticipantListView.as_view(), name="participants"),
    path("participants/<int:user_id>/move/", MoveParticipantView.as_view(), name="move_student"),
]
