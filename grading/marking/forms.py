"""Forms for marking and for submitting a report."""

from typing import Any

from django import forms

from competition.common.web.edit_forms import EditForm
from grading.common.forms import PointsFormField
from grading.marking.services import MAX_FEEDBACK_LENGTH
from grading.schemes.items import Item
from grading.schemes.values import format_decimal


class MarkForm(EditForm):
    """The mark of one version. Empty points delete the mark."""

    report_id = forms.IntegerField(required=False, widget=forms.HiddenInput)
    points = PointsFormField(required=False, widget=forms.NumberInput({"step": "any", "autofocus": True}))
    feedback = forms.CharField(
        required=False,
        max_length=MAX_FEEDBACK_LENGTH,
        widget=forms.Textarea({"rows": 8}),
        help_text="Students see it once the grades are released.",
    )

    def __init__(self, *args: Any, item: Item, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["points"].label = f"Points, out of {format_decimal(item.max_mark)}"

    def clean(self) -> None:
        if self.cleaned_data.get("feedback") and self.cleaned_data.get("points", 0) is None:
            self.add_error("points", "Enter the points too. Feedback cannot be saved without them.")


class ReportUploadForm(forms.Form):
    """A report, and the lateness that the page showed to the student."""

    file = forms.FileField(allow_empty_file=True)
    shown_days_late = forms.IntegerField(required=False)
