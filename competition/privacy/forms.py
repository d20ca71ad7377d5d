"""The form that confirms the erasure of a course."""

from django import forms

from competition.common.web.forms import ReasonForm


class CourseErasureForm(ReasonForm):
    """Asks for a reason, and for the course's slug as `confirmation`."""

    confirmation = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))
