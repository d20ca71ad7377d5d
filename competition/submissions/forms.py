"""Forms of the submission pages."""

from typing import Any

from django import forms

from competition.common.model_fields import build_form_field
from competition.common.web.forms import ReasonForm
from competition.models import Submission
from competition.submissions.moderation import restore_submission, retry_submission, void_submission
from competition.submissions.settlements import SettlementAction

# The service and the success message of each action.
MODERATION_ACTIONS = {
    "void": (void_submission, "Voided the submission. It earns no rank or points."),
    "restore": (restore_submission, "Restored the submission. It counts again."),
    "retry": (retry_submission, "Queued the submission again, with its original time of receipt."),
}


class SubmissionForm(forms.Form):
    """Submits or checks a predictions file."""

    file = forms.FileField(allow_empty_file=True)
    description = build_form_field(Submission, "description")
    idempotency_key = forms.CharField(required=False)
    shown_days_late = forms.IntegerField(required=False)


class TeamFilterForm(forms.Form):
    """Restricts the staff's submission list to one team."""

    team = forms.IntegerField()


class ModerationForm(ReasonForm):
    """Voids, restores or retries a submission."""

    action = forms.ChoiceField(choices=[(name, name) for name in MODERATION_ACTIONS])


class SettlementForm(ReasonForm):
    """Retries or waives a selection of `submission_ids`, all of which are selected initially."""

    action = forms.ChoiceField(choices=SettlementAction.choices)
    submission_ids = forms.TypedMultipleChoiceField(
        coerce=int,
        error_messages={
            "required": "Select at least one submission.",
            "invalid_choice": "Submission %(value)s has been resolved since you opened the page.",
        },
    )

    def __init__(self, *args: Any, submission_ids: list[int], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["submission_ids"] = submission_ids
        self.fields["submission_ids"].choices = [(pk, pk) for pk in submission_ids]  # type: ignore[attr-defined]

    def get_selected_ids(self) -> set[str]:
        """Return the ids of the selected submissions, as strings."""
        return set(map(str, self["submission_ids"].value()))
