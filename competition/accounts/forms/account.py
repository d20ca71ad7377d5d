"""Forms for the user's own account, and for the operator's list of accounts."""

from django import forms

from competition.accounts.forms.signup import NameForm
from competition.common.model_fields import build_form_field
from competition.common.web.edit_forms import EditForm
from competition.models import ApiToken, User


class EmailChangeForm(forms.Form):
    """Asks for the account's new email address."""

    email = build_form_field(User, "email", label="New email address")


class ProfileForm(EditForm, NameForm):
    """Edits the user's name."""


class TokenForm(forms.Form):
    """Asks for the name and scope of a new API token."""

    purpose = build_form_field(
        ApiToken, "name", label="Purpose", initial="My laptop", help_text="Identifies the token in your list."
    )
    submit_only = build_form_field(
        ApiToken,
        "submit_only",
        label="Only for submitting",
        help_text="The token can only download data, submit and read scores. Use it on shared machines.",
    )


class NewInstructorForm(forms.Form):
    """Asks for the email address of an instructor to add."""

    email = build_form_field(User, "email", help_text="They will be able to create courses.")
