"""allauth's password forms, with Heldout's labels."""

from typing import Any

from allauth.account import forms as allauth_forms
from django import forms

PASSWORD_FIELD_LABELS = {
    "oldpassword": "Current password",
    "password1": "New password",
    "password2": "New password, again",
}


class RelabelledPasswordForm(forms.Form):
    """Mixin that applies `PASSWORD_FIELD_LABELS` and removes allauth's placeholders."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label = PASSWORD_FIELD_LABELS[name]
            field.widget.attrs.pop("placeholder", None)


class ChangePasswordForm(RelabelledPasswordForm, allauth_forms.ChangePasswordForm):
    """Replaces the password of the signed-in user."""


class SetPasswordForm(RelabelledPasswordForm, allauth_forms.SetPasswordForm):
    """Sets the first password of the signed-in user."""


class ResetPasswordKeyForm(RelabelledPasswordForm, allauth_forms.ResetPasswordKeyForm):
    """Sets a password through a reset link."""
