"""Determines which work moves with a student whom staff move, and which team is their default target."""

from competition.common.hooks import Authorship
from competition.models import Competition, Team, User
from competition.models.team_changes import TeamChangeKind
from competition.teams.memberships import (
    get_membership,
    get_or_create_default_team,
    get_team_group,
    is_only_member,
    lock_team,
    reactivate_team,
)
from competition.teams.merges import find_sole_origin
from competition.teams.work import has_authored_work


class MovingStudent:
    """A student's state before a move. Instantiate it inside `lock_competition`: it locks their `team`."""

    def __init__(self, competition: Competition, user: User) -> None:
        self.competition, self.user = competition, user
        self.membership = get_membership(competition, user)
        self.team = lock_team(self.membership.team) if self.membership else None
        last_change = self.membership.changes.first() if self.membership else None
        if last_change and self.team:
            authorship = Authorship(self.team, [user.pk], last_change.created_at)
            if last_change.kind != TeamChangeKind.MOVE or has_authored_work(authorship):
                last_change = None
        self.corrected_move = last_change
        """The staff move that put them into `team`, if they have submitted nothing for that team since."""

    @property
    def is_correction(self) -> bool:
        """Whether the move corrects an earlier one, so that no charges from `team` follow the student."""
        return self.corrected_move is not None

    def find_own_team(self) -> Team | None:
        """Return the team whose work is the student's alone: their team of one, current or merged."""
        if self.membership is None or self.team is None:
            return None
        if self._is_team_of_one() and not self.team.disqualified:
            return self.team
        return find_sole_origin(self.membership)

    def find_default_target(self, own_team: Team | None) -> Team:
        """Return their roster group's team, or else `own_team`, their previous team or a new team."""
        if group := get_team_group(self.competition, self.user):
            if own_team and own_team.group == group and not self._has_team_for_group(group):
                return own_team
        elif team := own_team or self._find_previous_team():
            return team
        elif self.team and self._is_team_of_one():
            return self.team
        return get_or_create_default_team(self.competition, self.user)

    def _has_team_for_group(self, group: str) -> bool:
        return self.competition.teams.active().filter(group=group).exists()

    def _find_previous_team(self) -> Team | None:
        """Reactivate, lock and return the team that the corrected move left without members, if any."""
        source = self.corrected_move.source if self.corrected_move else None
        if source is None or source.merged_into_id or source.memberships.active().exists():
            return None
        source = lock_team(source)
        reactivate_team(source)
        return source

    def _is_team_of_one(self) -> bool:
        """Return whether they are alone in `team`, other than by a move into an abandoned team."""
        if self.team is None or (self.corrected_move and self.corrected_move.target_was_abandoned):
            return False
        return is_only_member(self.team, self.user)
