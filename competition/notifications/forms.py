"""Forms for announcements and the deadline reminder."""

from django import forms

from competition.common.model_fields import build_form_field
from competition.common.web.edit_forms import EditForm
from competition.models import Announcement, Reminder


class AnnouncementForm(forms.Form):
    """Base class with the text of an announcement."""

    title = build_form_field(Announcement, "title")
    body = build_form_field(Announcement, "body", label="Text", widget=forms.Textarea({"rows": 5}))


class EditAnnouncementForm(EditForm, AnnouncementForm):
    """Edits an existing announcement."""


class NewAnnouncementForm(AnnouncementForm):
    """Asks for a new announcement, and whether to email it."""

    by_mail = forms.BooleanField(label="Also email it to the students on the roster", required=False)


class ReminderForm(EditForm):
    """Edits the time of the deadline reminder."""

    hours = build_form_field(Reminder, "hours_before", label="Hours before the deadline")
