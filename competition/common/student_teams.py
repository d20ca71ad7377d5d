"""Finds the team of each student of a course, with a fixed number of queries."""

from typing import NamedTuple

from django.db.models import Q

from competition.models import Competition, Enrolment


class StudentTeam(NamedTuple):
    """The columns of a student's `Team` that class lists need."""

    id: int
    name: str
    disqualified: bool


def get_teams_by_enrolment(competition: Competition, students: list[Enrolment]) -> dict[int, StudentTeam]:
    """Return the team of each of `students` who has one, by enrolment id.

    If teams are the roster's groups, a student who never submitted or signed in is in their group's team.
    """
    teams_by_id, team_id_by_group = {}, {}
    teams, membership_rows = competition.teams.active(), competition.memberships.all()
    if len(students) == 1:  # A student's own pages must not read the whole class.
        membership_rows = membership_rows.filter(user=students[0].user_id)
        groups = [students[0].group] if students[0].group else []
        teams = teams.filter(Q(pk__in=membership_rows.values("team")) | Q(group__in=groups))
    for team_id, name, disqualified, group in teams.values_list("pk", "name", "disqualified", "group"):
        teams_by_id[team_id] = StudentTeam(team_id, name, disqualified)
        if group and competition.teams_from_groups:
            team_id_by_group[group] = team_id
    memberships = membership_rows.values_list("user", "team", "left_at")
    # A student whose memberships have all ended has no team, whatever their group.
    team_id_by_user: dict[int | None, int | None] = {user_id: None for user_id, _, _ in memberships}
    team_id_by_user |= {user_id: team_id for user_id, team_id, left_at in memberships if left_at is None}
    team_id_by_enrolment = {
        student.pk: team_id_by_user.get(student.user_id, team_id_by_group.get(student.group))
        for student in students
    }
    return {
        enrolment_id: teams_by_id[team_id]
        for enrolment_id, team_id in team_id_by_enrolment.items()
        if team_id in teams_by_id
    }
