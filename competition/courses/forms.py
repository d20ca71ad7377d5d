"""Forms for courses and enrolments."""

from typing import Any

from django import forms

from competition.common.model_fields import MAX_TYPED_CODE_LENGTH, build_form_field
from competition.common.web.edit_forms import EditForm
from competition.models import Course, Enrolment
from competition.models.courses import list_time_zones


class CourseCodeForm(forms.Form):
    """Asks for the code of a course to join."""

    code = forms.CharField(
        label="Course code", max_length=MAX_TYPED_CODE_LENGTH, help_text="Get it from your instructor."
    )


class NewCourseForm(forms.Form):
    """Asks for a new course's name and time zone. A script preselects the browser's zone."""

    name = build_form_field(Course, "name", help_text="For example, “Pattern Recognition, spring term”.")
    time_zone = forms.ChoiceField(
        choices=lambda: [(zone, zone) for zone in list_time_zones()],
        initial=Course.time_zone.field.default,
        help_text=Course.time_zone.field.help_text,
        widget=forms.Select(attrs={"data-own-zone": True}),
    )


class CourseSettingsForm(EditForm, NewCourseForm):
    """Edits all of `COURSE_SETTING_FIELDS`."""

    accepts_code = build_form_field(Course, "accepts_code")
    late_day_budget = build_form_field(Course, "late_day_budget")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The browser's zone must not replace the stored one.
        self.fields["time_zone"].widget.attrs.clear()


class InviteForm(forms.Form):
    """Asks for one person to add to a course."""

    email = build_form_field(Enrolment, "email", required=True)
    name = build_form_field(Enrolment, "name")
    role = build_form_field(Enrolment, "role")


class EnrolmentForm(EditForm):
    """Edits a person's role, and whether they are dropped."""

    role = build_form_field(Enrolment, "role")
    dropped = build_form_field(
        Enrolment, "dropped", help_text="They lose access. Their submissions and marks are kept."
    )
