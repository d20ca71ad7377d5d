"""Forms for cloning a competition and importing a bundle."""

from typing import Any

from django import forms

from competition.common.model_fields import build_form_field
from competition.common.permissions import CompetitionViewer
from competition.common.web.forms import LocalDateTimeField
from competition.exports.cloning import list_destination_courses, suggest_clone_deadline
from competition.models import Competition

DEADLINE_HELP_TEXT = "Every other date moves with it."


class DraftSlugForm(forms.Form):
    """Takes an optional slug for the new draft."""

    slug = build_form_field(
        Competition,
        "slug",
        label="Short name",
        required=False,
        help_text="Used in URLs and commands. Leave it empty to generate one.",
    )


class CloneForm(DraftSlugForm):
    """Takes the course, title and deadline of a clone."""

    course = forms.ChoiceField(label="Into the course")
    title = build_form_field(Competition, "title")
    deadline = LocalDateTimeField(label="New deadline", help_text=DEADLINE_HELP_TEXT)
    field_order = ["course", "deadline", "title"]

    def __init__(self, *args: Any, viewer: CompetitionViewer, **kwargs: Any) -> None:
        competition = viewer.competition
        kwargs["initial"] = {"title": competition.title, "deadline": suggest_clone_deadline(competition)}
        super().__init__(*args, **kwargs)
        self.fields["course"].choices = list_destination_courses(viewer).values_list("slug", "name")  # type: ignore[attr-defined]


class BundleImportForm(DraftSlugForm):
    """Takes a bundle, and optionally a new deadline."""

    file = forms.FileField()
    deadline = LocalDateTimeField(
        label="New deadline",
        required=False,
        help_text=f"{DEADLINE_HELP_TEXT} Leave it empty to keep all dates.",
    )
