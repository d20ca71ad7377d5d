"""The context in which a team change is requested: its time, its precondition and its confirmation."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import timezone

from competition.common.exceptions import ConfirmationRequiredError, ConflictError
from competition.common.versions import compute_version
from competition.models import Team, User

NO_TEAM = 0


class UnconfirmedTeamChangeError(ConfirmationRequiredError):
    """Rolls back a team change, and lists its `effects` for confirmation.

    `code` contains a digest of `effects`, so a confirmation does not apply if the effects have changed.
    """

    def __init__(self, effects: list[str]) -> None:
        super().__init__(f"team_change_{compute_version(effects)}", "\n\n".join(effects))
        self.effects = effects


@dataclass(frozen=True)
class TeamChangeRequest:
    """When a team change was requested, and what the requester had seen."""

    received_at: datetime = field(default_factory=timezone.now)
    expected_team_id: int | None = None
    """The student's team as the requester saw it, or `NO_TEAM`. None skips the check."""
    confirmed_codes: Collection[str] | None = None
    """Each `UnconfirmedTeamChangeError.code` that the requester has accepted. None accepts any effects."""
    dry_run: bool = False

    def require_expected_team(self, user: User, team: Team | None) -> None:
        """Raise `ConflictError` unless `team`, the current team of `user`, matches `expected_team_id`."""
        if self.expected_team_id not in (None, team.pk if team else NO_TEAM):
            state = f"is in “{team}”" if team else "has no team"
            raise ConflictError(
                "team_changed", f"Nothing was changed: {user} {state} now. Review the team and try again."
            )

    def require_confirmed(self, effects: list[str]) -> None:
        """Raise `UnconfirmedTeamChangeError` in a dry run, or if `effects` exist and are not confirmed."""
        error = UnconfirmedTeamChangeError(effects)
        is_confirmed = self.confirmed_codes is None or error.code in self.confirmed_codes
        if self.dry_run or (effects and not is_confirmed):
            raise error
