"""Forms for importing a roster and for confirming a user who joined by course code."""

from typing import Any

from django import forms

from competition.common.encoding_fields import build_encoding_form_field
from competition.rosters.diff import DropPolicy
from competition.rosters.headers import ROSTER_FIELD_LABELS
from competition.rosters.sheet import ColumnSelection, RosterSheet


class EnrolmentConfirmForm(forms.Form):
    """Takes the id of a roster row, "new" for a new student, or blank if the instructor chose neither."""

    roster_row_id = forms.RegexField(r"^(new|[0-9]{1,18})$", required=False)


class RosterFileForm(forms.Form):
    """Takes the roster file."""

    file = forms.FileField()


class RosterEncodingForm(forms.Form):
    """Renders the choice of the file's encoding."""

    encoding = build_encoding_form_field()


class RosterOptionsForm(forms.Form):
    """The import options for `sheet`. Without `data`, it is bound to the detected header and columns."""

    has_header = forms.BooleanField(label="The first row is a header", required=False)
    drop = forms.TypedChoiceField(
        choices=[(drop, drop) for drop in DropPolicy], coerce=DropPolicy, required=False
    )
    # Not a choice field, because its choices depend on the group column that this form also selects.
    team_groups = forms.Field(widget=forms.CheckboxSelectMultiple, required=False)

    def __init__(self, sheet: RosterSheet, data: Any = None) -> None:
        detected_columns = {field: index + 1 for field, index in sheet.columns.items()}
        super().__init__(data or {"has_header": any(sheet.titles), **detected_columns})
        self._detected_columns = detected_columns
        choices = [(index + 1, _format_column_label(sheet, index)) for index in range(len(sheet.titles))]
        for field, label in ROSTER_FIELD_LABELS.items():
            self.fields[field] = forms.TypedChoiceField(
                label=label, choices=[("", "None"), *choices], coerce=int, empty_value=None, required=False
            )

    @property
    def column_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in ROSTER_FIELD_LABELS]

    @property
    def columns(self) -> ColumnSelection:
        return {field: self.cleaned_data.get(field) for field in ROSTER_FIELD_LABELS}

    @property
    def has_custom_columns(self) -> bool:
        """Whether the selected columns differ from the detected ones."""
        selected = {field: number for field, number in self.columns.items() if number}
        return selected != self._detected_columns

    def clean_team_groups(self) -> set[str]:
        return set(self.cleaned_data["team_groups"] or ())

    def clean_drop(self) -> DropPolicy:
        return self.cleaned_data["drop"] or DropPolicy.WITHDRAWN


def _format_column_label(sheet: RosterSheet, index: int) -> str:
    """Return the title of the column at `index`, with an example value if its first rows have one."""
    example = next((row[index] for row in sheet.rows[:20] if row[index]), "")
    return f"{sheet.labels[index][:40]} ({example[:30]})" if example else sheet.labels[index][:40]
