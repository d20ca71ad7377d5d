"""Forms of the Answer key pages."""

from dataclasses import replace
from typing import Any

from django import forms

from competition.common.encoding_fields import build_encoding_form_field
from competition.common.web.forms import ReasonForm
from competition.corrections.rescore_preview import ThresholdChange
from competition.lifecycle.forms import ScoringForm
from competition.lifecycle.labelled_tables import MAX_SHARE_PERCENT, MIN_SHARE_PERCENT
from competition.models import Competition
from competition.scoring.answer_keys import ScoringOptions, get_latest_solution


class BaseVersionForm(forms.Form):
    """Carries the number of the version that was the latest when the page was rendered."""

    base_version = forms.IntegerField(required=False)


class ActivateVersionForm(BaseVersionForm, ReasonForm):
    """Applies a preview or restores a version. A draft needs no reason."""

    def __init__(self, *args: Any, competition: Competition, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["reason"].required = competition.published_at is not None


class ThresholdsForm(forms.Form):
    """Takes a value under the new metric for each threshold baseline in `changes`."""

    def __init__(self, *args: Any, changes: list[ThresholdChange], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for change in changes:
            self.fields[self.get_field_name(change)] = forms.FloatField(
                label=change.name, initial=change.after, help_text=f"Currently {change.before}."
            )

    @staticmethod
    def get_field_name(change: ThresholdChange) -> str:
        return f"threshold_{change.baseline_id}"


class CorrectionForm(BaseVersionForm, ScoringForm):
    """Takes a corrected answer key, new scoring options, or both. It starts from the latest version."""

    solution = forms.FileField(required=False)
    encoding = build_encoding_form_field()

    def __init__(self, *args: Any, competition: Competition, **kwargs: Any) -> None:
        latest = get_latest_solution(competition)
        public_percent = round(100 * latest.public_rows / (latest.public_rows + latest.private_rows))
        kwargs["initial"] = {
            **vars(ScoringOptions.from_solution(latest)),
            "extra_classes": ", ".join(latest.extra_classes),
            "public_percent": min(max(public_percent, MIN_SHARE_PERCENT), MAX_SHARE_PERCENT),
        }
        super().__init__(*args, **kwargs)
        self.latest_solution = latest
        # The split cannot change once students may have been scored on it.
        self.fields["public_percent"].disabled = competition.published_at is not None

    def get_scoring_options(self) -> ScoringOptions:
        scoring = super().get_scoring_options()
        if "extra_classes" in self.changed_data:
            return scoring
        # A label may contain a comma, which the comma-separated field cannot express.
        return replace(scoring, extra_classes=self.latest_solution.extra_classes)
