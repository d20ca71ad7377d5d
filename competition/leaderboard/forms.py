"""Forms of the staff's Leaderboards page."""

from datetime import datetime

from django import forms

from competition.common.web.forms import LocalDateTimeField, ReasonForm

MESSAGES_BY_VISIBILITY_CHANGE = {
    "freeze": "The leaderboard is frozen for students until the results are released.",
    "unfreeze": "Students see the live leaderboard again.",
    "hide": "Students see only their own scores until the results are released.",
    "show": "Students see the leaderboard again.",
}


class AsOfForm(forms.Form):
    """Selects an earlier state of the leaderboards."""

    as_of = LocalDateTimeField(label="As of", required=False)

    def get_as_of(self) -> datetime | None:
        """Return the entered time, or None if it is empty or invalid."""
        return self.cleaned_data["as_of"] if self.is_valid() else None


class LeaderboardVisibilityForm(ReasonForm):
    """Freezes, unfreezes, hides or shows the leaderboard."""

    change = forms.ChoiceField(choices=[(name, name) for name in MESSAGES_BY_VISIBILITY_CHANGE])
