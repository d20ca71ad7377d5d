"""Forms that create a competition, edit its settings and split its labelled table."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db import models
from django.forms.models import fields_for_model

from competition.common.encoding_fields import build_encoding_form_field
from competition.common.model_fields import build_form_field
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.web.edit_forms import EditForm
from competition.common.web.forms import LocalDateTimeField
from competition.lifecycle.labelled_tables import (
    MAX_SHARE_PERCENT,
    MIN_SHARE_PERCENT,
    SplitOptions,
    create_competition_from_table,
)
from competition.lifecycle.services import COMPETITION_SETTINGS, create_competition
from competition.models import Competition, Solution, TableSplit
from competition.scoring.answer_keys import ScoringOptions, decode_solution_file
from mlcore.metrics import get_all_metrics

COLUMN_ROLE_FIELDS = ("id_column", "group_column", "series_column", "time_column")
# The choice that requests automatic detection of a column.
DETECT_CHOICE = "(detect)"
SETTINGS_SECTIONS = {
    "About": ["title", "description", "rules", "open_to_outsiders"],
    "Schedule": ["opens_at", "team_deadline", "deadline", "grace_minutes", "late_days"],
    "Teams and submissions": [
        "daily_limit",
        "total_limit",
        "max_team_size",
        "final_picks",
        "teams_from_groups",
    ],
    "Leaderboard": ["score_digits", "board_frozen_at", "board_hidden"],
}
# Page texts for the fields whose `verbose_name` or `help_text` uses other terms than the pages do.
SETTING_LABELS = {
    "late_days": "Late period in days",
    "final_picks": "Final submissions",
    "board_frozen_at": "Freeze the leaderboard at",
    "board_hidden": "Hide the leaderboard",
}
SETTING_HELP_TEXTS = {
    "grace_minutes": "A submission received within this many minutes after a deadline is on time.",
    "late_days": "Late submissions are accepted for this long. They can earn points, but never a rank.",
    "daily_limit": "Submissions per team and day. Invalid files do not count.",
    "total_limit": "Submissions per team in total. Leave it empty for no limit.",
    "final_picks": "How many submissions a team may select. The best private score among them counts.",
}
CREATION_SETTINGS = ("title", "description", "deadline", "daily_limit", "max_team_size")


def _build_setting_fields(names: Sequence[str]) -> dict[str, forms.Field]:
    """Return a form field for each field of `Competition` in `names`."""

    def build_field(field: models.Field, **kwargs: Any) -> forms.Field | None:
        if isinstance(field, models.DateTimeField):
            return field.formfield(form_class=LocalDateTimeField, **kwargs)
        if isinstance(field, models.TextField):
            return field.formfield(widget=forms.Textarea(attrs={"rows": 6}), **kwargs)
        return field.formfield(**kwargs)

    return fields_for_model(
        Competition,
        list(names),
        formfield_callback=build_field,
        labels=SETTING_LABELS,
        help_texts=SETTING_HELP_TEXTS,
    )


def _list_metric_choices() -> list[tuple[str, str]]:
    return [(name, metric.title) for name, metric in get_all_metrics().items()]


def _build_percent_field(label: str, default_share: float, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(
        label=label,
        initial=round(100 * default_share),
        min_value=MIN_SHARE_PERCENT,
        max_value=MAX_SHARE_PERCENT,
        help_text=help_text,
    )


class ColumnRolesForm(forms.Form):
    """The options that determine how a labelled table is split."""

    time_column = forms.CharField(
        required=False, help_text="Training rows come first, then public and then private ones."
    )
    group_column = forms.CharField(
        required=False,
        help_text="Each group, such as a patient, stays in one split. "
        "With a time column, the series to forecast.",
    )
    series_column = forms.CharField(
        required=False, help_text="For signals with a row for each step. A series gets one id and one answer."
    )
    id_column = forms.CharField(required=False, help_text="It is replaced, because ids often leak labels.")
    drop_columns = forms.MultipleChoiceField(
        label="Columns to drop",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Columns that leak the target.",
    )
    test_percent = _build_percent_field(
        "Test share (%)", SplitOptions.test_share, "Of all rows. The rest are for training."
    )

    def set_column_choices(self, names: list[str]) -> None:
        """Make `names` the choices of every field that takes a column."""
        choices = [(name, name) for name in names]
        self.fields["drop_columns"].choices = choices  # type: ignore[attr-defined]
        for name in COLUMN_ROLE_FIELDS:
            empty_label = "None: split at random" if name == "time_column" else "None"
            self.fields[name].widget = forms.Select(
                choices=[("", empty_label), (DETECT_CHOICE, "Detect automatically"), *choices]
            )

    def get_split_arguments(self) -> dict[str, Any]:
        """Return these fields as arguments of `SplitOptions`. A role that was not posted is detected."""
        values = self.cleaned_data
        roles = {
            name: values[name] if self.data.get(name, DETECT_CHOICE) != DETECT_CHOICE else None
            for name in COLUMN_ROLE_FIELDS
        }
        return {**roles, "drop_columns": values["drop_columns"], "test_share": values["test_percent"] / 100}


class CompetitionSettingsForm(EditForm):
    """Edits every field in `COMPETITION_SETTINGS`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= _build_setting_fields(COMPETITION_SETTINGS)

    @property
    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        """The title and the fields of each section of the page."""
        return [(title, [self[name] for name in names]) for title, names in SETTINGS_SECTIONS.items()]


class ScoringForm(forms.Form):
    """The options with which an answer key is scored."""

    metric = forms.ChoiceField(
        choices=_list_metric_choices, initial="accuracy", help_text="Teams are ranked by this metric."
    )
    positive_class = build_form_field(
        Solution,
        "positive_class",
        help_text="For a two-class metric such as AUC, when the classes are names.",
    )
    other_metrics = forms.MultipleChoiceField(
        label="Also show",
        choices=_list_metric_choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="These metrics do not affect ranks.",
    )
    extra_classes = forms.CharField(
        label="Additional classes",
        required=False,
        help_text="Valid labels that no test row has, separated by commas.",
    )
    public_percent = _build_percent_field(
        "Public share (%)", ScoringOptions.public_share, "Of the test rows, if the file has no Usage column."
    )

    def get_scoring_options(self) -> ScoringOptions:
        """Return the cleaned values as `ScoringOptions`."""
        values = self.cleaned_data
        return ScoringOptions(
            metric=values["metric"],
            other_metrics=values["other_metrics"],
            positive_class=values["positive_class"],
            extra_classes=[label.strip() for label in values["extra_classes"].split(",") if label.strip()],
            public_share=values["public_percent"] / 100,
        )


class CompetitionFromSolutionForm(ScoringForm):
    """Creates a competition from a solution file."""

    file = forms.FileField(
        label="Solution file",
        help_text="Ids and true answers, as on Kaggle. A Usage column of Public and Private is optional.",
    )
    encoding = build_encoding_form_field()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields |= _build_setting_fields(CREATION_SETTINGS)
        self.fields["description"].help_text = "Shown on the overview, in Markdown. You can write it later."

    @property
    def settings(self) -> dict[str, Any]:
        """The cleaned values of `CREATION_SETTINGS`."""
        return {name: self.cleaned_data[name] for name in CREATION_SETTINGS}

    def create_draft(self, viewer: CourseViewer) -> tuple[CompetitionViewer, list[str]]:
        """Create the competition. Return `viewer` as a viewer of it, and notes on how the file was read."""
        solution, notes = decode_solution_file(self.cleaned_data["file"], self.cleaned_data["encoding"])
        return create_competition(viewer, None, self.settings, solution, self.get_scoring_options()), notes


class TableReadingForm(forms.Form):
    """The options with which a labelled table is read."""

    encoding = build_encoding_form_field()
    has_header = forms.NullBooleanField(
        label="First row",
        required=False,
        widget=forms.Select(
            choices=[("", "Detect automatically"), ("true", "Column names"), ("false", "Data")]
        ),
    )


class CompetitionFromTableForm(ColumnRolesForm, TableReadingForm, CompetitionFromSolutionForm):
    """Creates a competition from one labelled table."""

    file = forms.FileField(
        label="Labelled table", help_text="A row for each example, with its features and its label."
    )
    target = forms.CharField(label="Column to predict")

    def set_column_choices(self, names: list[str]) -> None:
        super().set_column_choices(names)
        self.fields["target"].widget = forms.Select(choices=[(name, name) for name in names])

    def create_draft(self, viewer: CourseViewer) -> tuple[CompetitionViewer, list[str]]:
        values = self.cleaned_data
        split_options = SplitOptions(
            target=values["target"],
            encoding=values["encoding"],
            has_header=values["has_header"],
            **self.get_split_arguments(),
        )
        return create_competition_from_table(
            viewer, None, self.settings, values["file"], split_options, self.get_scoring_options()
        )


class ColumnNameForm(forms.Form):
    """Names the column to drop."""

    name = forms.CharField()


class SplitForm(ColumnRolesForm, EditForm):
    """Edits the options with which `split` was created."""

    public_percent = _build_percent_field(
        "Public share (%)", ScoringOptions.public_share, "Of the test rows."
    )

    def __init__(self, *args: Any, split: TableSplit, **kwargs: Any) -> None:
        options = split.options
        roles = {
            name: DETECT_CHOICE if options[name] is None else options[name] for name in COLUMN_ROLE_FIELDS
        }
        kwargs["initial"] = roles | {
            "drop_columns": options["drop_columns"],
            "test_percent": round(100 * options["test_share"]),
            "public_percent": round(100 * options["public_share"]),
        }
        super().__init__(*args, **kwargs)
        self.set_column_choices([name for name in split.column_names if name and name != options["target"]])

    def get_changes(self) -> dict[str, Any]:
        """Return the cleaned values as the `changes` of `redo_split`."""
        return {**self.get_split_arguments(), "public_share": self.cleaned_data["public_percent"] / 100}
