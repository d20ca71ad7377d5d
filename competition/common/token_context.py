"""The permissions that an API token gives in one competition."""

from dataclasses import dataclass
from functools import cached_property

from competition.common.permissions import CompetitionViewer


@dataclass(frozen=True)
class TokenContext:
    """A token's owner in one competition, and the token's scope."""

    owner: CompetitionViewer
    """The token's owner, with all of their permissions."""
    submit_only: bool

    @cached_property
    def viewer(self) -> CompetitionViewer:
        """The owner, with the permissions that the token leaves them.

        Submit-only tokens are stored on shared machines, so a staff member's has a student's permissions.
        """
        return self.owner.as_student() if self.submit_only else self.owner
