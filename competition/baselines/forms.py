"""Forms for adding, editing and training baselines."""

from dataclasses import asdict
from typing import Any

from django import forms

from competition.baselines.selectors import BaselineSummary
from competition.baselines.training.data_config import FILE_ROLES
from competition.baselines.training.selectors import get_unsupported_reason, suggest_training
from competition.baselines.training.services import MAX_SEED
from competition.common.model_fields import build_form_field
from competition.common.permissions import CompetitionViewer
from competition.common.web.edit_forms import EditForm
from competition.models import Baseline
from competition.models.baselines import Training
from competition.scoring.data_checks import get_data_file_paths
from mlcore.baselines.catalogue import FEATURES, MODELS
from mlcore.datasets import LAYOUTS


class BaselineForm(forms.Form):
    """The fields that every kind of baseline has."""

    name = build_form_field(Baseline, "name")
    required = build_form_field(Baseline, "required", help_text="This makes it the pass mark.")


class EditBaselineForm(BaselineForm, EditForm):
    """Edits `baseline`, with the extra field that its kind has."""

    def __init__(self, *args: Any, baseline: BaselineSummary, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = asdict(baseline) | {"threshold": baseline.public_score}
        if baseline.kind == "threshold":
            self.fields["threshold"] = forms.FloatField()
        elif baseline.kind == "model":
            self.fields["disclosed"] = build_form_field(
                Baseline, "disclosed", help_text="They also get a starter script that fits it."
            )


class NewBaselineForm(BaselineForm):
    """Adds a baseline from either a predictions file or a threshold."""

    file = forms.FileField(label="Predictions", required=False, help_text="In the format of a submission.")
    threshold = forms.FloatField(
        label="Or a threshold", required=False, help_text="The score to beat, on both splits."
    )
    field_order = ["name", "file", "threshold", "required"]

    def clean(self) -> None:
        sources = [name for name in ("file", "threshold") if self.cleaned_data.get(name) is not None]
        if len(sources) != 1 and not self.errors:
            raise forms.ValidationError("Give either a predictions file or a threshold.")


class TrainBaselinesForm(forms.Form):
    """Selects models to train and their data files. It starts with the values of `suggest_training`."""

    DATA_CONFIG_FIELDS = ("train", "test", "labels", "groups", "target", "group_column", "layout")
    EMPTY_FILE_LABELS = {
        "train": "Choose a file",
        "test": "Choose a file",
        "labels": "In the training data",
        "groups": "No file",
    }

    models = forms.MultipleChoiceField(
        choices=[(name, model.title) for name, model in MODELS.items()],
        error_messages={"required": "Select at least one model."},
    )
    train = forms.ChoiceField(label="Training data")
    test = forms.ChoiceField(label="Test data")
    labels = forms.ChoiceField(required=False)
    groups = forms.ChoiceField(required=False, help_text="Validation holds out whole groups.")
    target = forms.CharField(
        label="Target column", required=False, help_text="If its name differs from the answer key's."
    )
    group_column = forms.CharField(required=False, help_text="If it is not detected by its name.")
    layout = forms.ChoiceField(
        label="Shape of an array", required=False, choices=[("", "As its shape suggests"), *LAYOUTS.items()]
    )
    features = forms.ChoiceField(
        choices=list(FEATURES.items()), initial="auto", help_text="Simpler features give a weaker baseline."
    )
    seed = build_form_field(Training, "seed", max_value=MAX_SEED)

    def __init__(self, *args: Any, viewer: CompetitionViewer, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.competition = viewer.competition
        self.data_config, models, self.config_error = suggest_training(viewer)
        file_choices = [(name, name) for name in get_data_file_paths(self.competition)]
        self.has_files = bool(file_choices)
        for role, empty_label in self.EMPTY_FILE_LABELS.items():
            self.fields[role].choices = [("", empty_label), *file_choices]  # type: ignore[attr-defined]
        targets = self.data_config.target
        self.initial = asdict(self.data_config) | {
            "models": models,
            "target": targets[0] if len(targets) == 1 else "",
        }

    @property
    def model_choices(self) -> list[dict[str, Any]]:
        """The values that the template needs for each model's checkbox."""
        selected_models = self["models"].value()
        return [
            {
                **asdict(model),
                "name": name,
                "is_selected": name in selected_models,
                "unsupported_reason": get_unsupported_reason(self.competition, name),
            }
            for name, model in MODELS.items()
        ]

    @property
    def data_fields(self) -> list[forms.BoundField]:
        """Every field except `models`."""
        return [self[name] for name in (*self.DATA_CONFIG_FIELDS, "features", "seed")]

    @property
    def file_roles(self) -> list[tuple[str, str]]:
        """The role title and the name of each suggested data file."""
        return [(FILE_ROLES[role], name) for role, name in self.data_config.files.items()]

    def get_training_arguments(self) -> dict[str, Any]:
        """Return the cleaned data as keyword arguments of `create_model_baselines`."""
        values = dict(self.cleaned_data)
        values["target"] = [values["target"]] if values["target"] else []
        return {"data": {name: values.pop(name) for name in self.DATA_CONFIG_FIELDS}} | values


class StarterScriptForm(forms.Form):
    """Selects the disclosed baseline that the starter script fits."""

    baseline = forms.IntegerField(required=False)
