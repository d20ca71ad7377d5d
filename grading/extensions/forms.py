"""The form for granting an extension."""

from typing import Any

from django import forms

from competition.common.permissions import CompetitionViewer
from competition.common.web.forms import LocalDateTimeField, ReasonForm
from competition.rosters.matching import format_person_label
from competition.teams.extensions import ExtensionTarget
from grading.common.roster import get_roster


class ExtensionForm(ReasonForm):
    """An extension of one of `targets`, for a team or a roster student."""

    who = forms.ChoiceField(
        label="Team or student", help_text="A student's extension applies to their whole team."
    )
    extends = forms.ChoiceField(
        label="What it extends",
        required=False,
        help_text="“Predictions and reports” moves only the reports that are due at or after the deadline.",
    )
    deadline = LocalDateTimeField(label="New deadline")
    field_order = ["who", "extends", "deadline"]

    def __init__(
        self, *args: Any, viewer: CompetitionViewer, targets: dict[str, ExtensionTarget], **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.initial["deadline"] = viewer.competition.deadline
        teams = viewer.competition.teams.active().order_by("name")
        students = get_roster(viewer.course)
        self.fields["who"].choices = [  # type: ignore[attr-defined]
            ("", "Choose…"),
            ("Teams", [(f"team_id:{team.pk}", team.name) for team in teams]),
            (
                "Students",
                [(f"enrolment_id:{student.pk}", format_person_label(student)) for student in students],
            ),
        ]
        target_choices = [(name, target.title) for name, target in targets.items()]
        self.fields["extends"].choices = target_choices  # type: ignore[attr-defined]

    def get_extension_fields(self) -> dict[str, Any]:
        """Return the cleaned data, with `who` replaced by `team_id` or `enrolment_id`."""
        fields = dict(self.cleaned_data)
        recipient_field, _, recipient_id = fields.pop("who").partition(":")
        return {**fields, recipient_field: int(recipient_id)}
