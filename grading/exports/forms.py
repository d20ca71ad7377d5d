"""The form for exporting grades."""

from django import forms

from grading.common.forms import GradeFileForm
from grading.lms import EXPORT_FORMATS


class GradeExportForm(GradeFileForm):
    """The format of a new file, or an LMS export to fill in."""

    lms = forms.ChoiceField(label="Format", choices=list(EXPORT_FORMATS.items()))
    file = forms.FileField(
        label="Or a gradebook export from your LMS",
        required=False,
        help_text="You get it back with the grades filled in. This is the most reliable way, and "
        "Blackboard requires it.",
    )
