"""The forms of the scheme editor: one for each part, and one for the scheme's settings.

The forms only parse text into values. `Scheme` validates those values.
"""

import re
from typing import Any, Self, get_args

import pydantic
from django import forms
from django.http import QueryDict

from competition.common.web.forms import LocalDateTimeField
from grading.common.forms import PointsFormField
from grading.saved_schemes.serialization import ErrorLocation, list_validation_errors
from grading.schemes import Scheme
from grading.schemes.leaderboard_parts import BaselinePart, DistancePart
from grading.schemes.scheme import MAX_PARTS, PART_CLASSES
from grading.schemes.values import MAX_TITLE_LENGTH, format_decimal

type FormValues = dict[str, Any]

MAX_BANDS_TEXT_LENGTH = 2000
_CHOICE_LABELS = {
    "private": "The private split",
    "public": "The public split",
    "both": "Both, half each",
    "strongest": "The strongest baseline",
    "weakest": "The weakest baseline",
    "nearest": "To the nearest",
    "up": "Up",
    "down": "Down",
}


def _get_choices(model: type[pydantic.BaseModel], field_name: str) -> list[tuple[str, str]]:
    """Return the values of the `Literal` field `field_name` of `model`, with their labels."""
    return [(value, _CHOICE_LABELS[value]) for value in get_args(model.model_fields[field_name].annotation)]


class NumberListField(forms.CharField):
    """A list of numbers on one line, such as '30, 50, 70'."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(format_decimal, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return re.findall(r"[^\s,;]+", super().clean(value))


class BandListField(forms.CharField):
    """A list of bands on one line, such as 'A 90, B 80, F 0'."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, list):
            return ", ".join(f"{band['label']} {format_decimal(band['percent'])}" for band in value)
        return value

    def clean(self, value: Any) -> list[dict[str, str]]:
        bands = [
            text.strip(" %").rpartition(" ")
            for text in re.split("[,;]", super().clean(value))
            if text.strip()
        ]
        if not all(label for label, _, _ in bands):
            raise forms.ValidationError("Give each band a name and a percentage, such as: Pass 50, Fail 0.")
        return [{"label": label.rstrip(": "), "percent": percent} for label, _, percent in bands]


class SchemePartForm(forms.Form):
    """The form of one part. It declares the fields of every kind, and keeps only those of `kind`."""

    kind = forms.CharField(widget=forms.HiddenInput)
    key = forms.CharField(widget=forms.HiddenInput, required=False)
    title = forms.CharField(max_length=MAX_TITLE_LENGTH)
    points = PointsFormField()
    judged_on = forms.ChoiceField(choices=_get_choices(BaselinePart, "judged_on"))
    steps = NumberListField(
        required=False,
        help_text="The points for one baseline, two, and so on: 30, 50, 90. Leave empty for equal steps.",
    )
    start = forms.ChoiceField(label="Measured from", choices=_get_choices(DistancePart, "start"))
    places = NumberListField(
        label="Points for further ranks", required=False, help_text="For rank 2, rank 3, and so on: 2, 1."
    )
    due = LocalDateTimeField(required=False)
    beat = forms.IntegerField(
        label="Baselines to beat by then",
        min_value=0,
        required=False,
        help_text="With 0, any valid submission is enough.",
    )
    penalty = PointsFormField(
        label="Percent off if missed", required=False, help_text="Deducted from the leaderboard points."
    )
    marked_out_of = PointsFormField(
        required=False, help_text="Only if marks use a different scale from the points."
    )
    minimum = PointsFormField(required=False, help_text="With fewer points here, the whole grade is 0.")
    interpolate = forms.BooleanField(label="Interpolate between baselines", required=False)
    hand_in = forms.BooleanField(label="Teams submit a file", required=False)
    takes_late = forms.BooleanField(label="Accept late files, with the late penalty", required=False)
    required = forms.BooleanField(label="Required to pass", required=False)
    bonus = forms.BooleanField(label="A bonus, on top of the full points", required=False)

    def __init__(self, kind: str, index: int, **options: Any) -> None:
        super().__init__(prefix=f"part{index}", **options)
        part_class = PART_CLASSES[kind]
        self.display_name = part_class.display_name
        self.fields = {name: field for name, field in self.fields.items() if name in part_class.model_fields}
        if kind == "team_item":
            self.fields["due"].help_text = "Leave empty to use the competition's deadline."
        if kind == "rank":
            self.fields["points"].label = "Points for rank 1"


class SchemeSettingsForm(forms.Form):
    """The form of the settings that apply to the whole scheme."""

    out_of = PointsFormField(
        label="Full points",
        required=False,
        help_text="Leave empty for the sum of the parts, without bonuses.",
    )
    cap = PointsFormField(required=False, help_text="No grade goes above it.")
    decimals = forms.IntegerField(min_value=0)
    rounding = forms.ChoiceField(choices=_get_choices(Scheme, "rounding"))
    late_penalty = PointsFormField(
        label="Percent off for each late day",
        help_text="Deducted from the leaderboard points, or from a late file's mark.",
    )
    late_penalty_limit = PointsFormField(label="Maximum late penalty, in percent")
    bands = BandListField(
        required=False,
        max_length=MAX_BANDS_TEXT_LENGTH,
        help_text="Each band's name and lowest percentage: Pass 50, Fail 0.",
    )
    ties_count = forms.BooleanField(label="Equalling a baseline beats it", required=False)


class SchemeEditor:
    """The forms of one scheme."""

    def __init__(self, part_forms: list[SchemePartForm], settings_form: SchemeSettingsForm) -> None:
        self.part_forms = part_forms
        self.settings_form = settings_form

    @classmethod
    def from_scheme(cls, scheme: Scheme) -> Self:
        """Return unbound forms that show `scheme`."""
        values = scheme.model_dump()
        return cls._from_initial(values.pop("parts"), values)

    @classmethod
    def from_post(cls, data: QueryDict) -> Self:
        """Return forms bound to `data`. A part of an unknown kind is ignored."""
        kinds = [data.get(f"part{index}-kind", "") for index in range(MAX_PARTS)]
        part_forms = [
            SchemePartForm(kind, index, data=data) for index, kind in enumerate(kinds) if kind in PART_CLASSES
        ]
        return cls(part_forms, SchemeSettingsForm(data))

    @classmethod
    def _from_initial(cls, parts: list[FormValues], settings: FormValues) -> Self:
        part_forms = [
            SchemePartForm(values["kind"], index, initial=values) for index, values in enumerate(parts)
        ]
        return cls(part_forms, SchemeSettingsForm(initial=settings))

    @property
    def addable_kinds(self) -> dict[str, str]:
        """The display name of each kind of part, or nothing once the scheme has `MAX_PARTS`."""
        if len(self.part_forms) >= MAX_PARTS:
            return {}
        return {kind: part_class.display_name for kind, part_class in PART_CLASSES.items()}

    def get_part_identities(self) -> set[tuple[str, str]]:
        """Return the (kind, key) of each part that has a key."""
        return {
            (form["kind"].value(), form["key"].value()) for form in self.part_forms if "key" in form.fields
        }

    def change_parts(self, *, add_kind: str = "", remove_prefix: str = "") -> Self:
        """Return unbound forms with one part added or removed, and every other value as it was typed."""
        parts = [_get_raw_values(form) for form in self.part_forms if form.prefix != remove_prefix]
        if add_kind in self.addable_kinds:
            fields = PART_CLASSES[add_kind].model_fields
            defaults = {name: field.default for name, field in fields.items() if not field.is_required()}
            parts.append({**defaults, "title": PART_CLASSES[add_kind].default_title})
        return self._from_initial(parts, _get_raw_values(self.settings_form))

    def build_scheme(self) -> Scheme | None:
        """Return the posted scheme, or add the validation errors to the forms and return None."""
        # A list, so that every form is validated.
        if [form for form in (*self.part_forms, self.settings_form) if not form.is_valid()]:
            return None
        parts = [_get_cleaned_values(form) for form in self.part_forms]
        try:
            return Scheme.model_validate({**_get_cleaned_values(self.settings_form), "parts": parts})
        except pydantic.ValidationError as error:
            for location, message in list_validation_errors(error):
                self._add_error(location, message)
        return None

    def _add_error(self, location: ErrorLocation, message: str) -> None:
        form: forms.Form = self.settings_form
        # The location of an error in a part is ("parts", index, kind, field name).
        if location[:1] == ("parts",) and len(location) > 1:
            form, location = self.part_forms[int(location[1])], location[3:]
        form.add_error(str(location[0]) if location and location[0] in form.fields else None, message)


def _get_raw_values(form: forms.Form) -> FormValues:
    return {field.name: field.value() for field in form}


def _get_cleaned_values(form: forms.Form) -> FormValues:
    return {name: value for name, value in form.cleaned_data.items() if value is not None}
