"""Forms for overriding and releasing grades."""

from typing import Any

from django import forms

from competition.common.model_fields import MAX_REASON_LENGTH
from competition.common.web.edit_forms import EditForm
from grading.common.forms import PointsFormField


class IdListField(forms.Field):
    """The integer values of the selected checkboxes."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [forms.IntegerField().clean(raw_id) for raw_id in value or []]


class OverrideForm(EditForm):
    """Either the points of an override or an excusal, with a reason."""

    points = PointsFormField(required=False)
    excused = forms.BooleanField(label="Excuse the student instead", required=False)
    reason = forms.CharField(
        max_length=MAX_REASON_LENGTH, help_text="It goes into the audit log. The student does not see it."
    )

    def clean(self) -> None:
        data = self.cleaned_data
        if "points" in data and (data["points"] is None) != data["excused"]:
            raise forms.ValidationError("Either enter the points, or excuse the student.")


class GradeReleaseForm(forms.Form):
    """The gradebook's fingerprint, and which changes to approve: all, those selected, or all but losses."""

    fingerprint = forms.CharField(required=False)
    only = forms.ChoiceField(choices=[("selected", ""), ("no_losses", "")], required=False)
    student = IdListField(required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("only") == "selected" and not self.cleaned_data.get("student"):
            raise forms.ValidationError("Select the students whose changes you approve.")
