"""Which scores a viewer may see. Every displayed score must pass through `get_score_visibility`."""

from dataclasses import dataclass
from datetime import datetime

from competition.common.exceptions import ForbiddenError
from competition.common.permissions import CompetitionViewer
from competition.models import Competition


@dataclass(frozen=True)
class ScoreVisibility:
    """What one viewer may see of a competition's scores."""

    can_see_private: bool
    can_see_leaderboard: bool
    as_of: datetime | None
    """The leaderboard omits submissions that were received after this time."""
    digits: int | None
    """The number of decimals to round to, because full precision could reveal labels."""

    def mask_public_score(self, score: float | None) -> float | None:
        """Return `score` rounded to `digits`."""
        return score if score is None or self.digits is None else round(score, self.digits)

    def mask_private_score(self, score: float | None) -> float | None:
        """Return `score` rounded to `digits`, or None if the viewer may not see private scores."""
        return self.mask_public_score(score) if self.can_see_private else None

    def require_private_scores(self) -> None:
        """Raise `ForbiddenError` unless the viewer may see private scores."""
        if not self.can_see_private:
            raise ForbiddenError("not_released", "The private results have not been released yet.")

    def require_leaderboard(self) -> None:
        """Raise `ForbiddenError` if the leaderboard is hidden from the viewer."""
        if not self.can_see_leaderboard:
            raise ForbiddenError("board_hidden", "The leaderboard is hidden until the results are released.")


def get_score_visibility(viewer: CompetitionViewer) -> ScoreVisibility:
    """Return what `viewer` may see. Staff see all scores, and so does everyone after the release."""
    competition = viewer.competition
    can_see_all = viewer.is_staff or competition.released_at is not None
    return ScoreVisibility(
        can_see_private=can_see_all,
        can_see_leaderboard=can_see_all or not competition.board_hidden,
        as_of=None if can_see_all else competition.board_frozen_at,
        digits=None if viewer.is_staff else competition.score_digits,
    )


def is_activity_concealed(competition: Competition, timestamp: datetime) -> bool:
    """Return whether the leaderboard is hidden or frozen for students at `timestamp`."""
    is_frozen = competition.board_frozen_at is not None and timestamp > competition.board_frozen_at
    return competition.released_at is None and (competition.board_hidden or is_frozen)
