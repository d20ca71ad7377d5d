"""The base of allauth's sign-up forms.

allauth imports this module while it defines its own forms, so it must not import `allauth.account.forms`.
"""

from django import forms
from django.http import HttpRequest

from competition.common.model_fields import build_form_field
from competition.models import User


class NameForm(forms.Form):
    """Adds the user's name to the sign-up."""

    name = build_form_field(
        User, "name", required=True, widget=forms.TextInput(attrs={"autocomplete": "name"})
    )

    field_order = ["name", "email", "password1"]

    def signup(self, request: HttpRequest, user: User) -> None:
        """Save the name of the new `user`. allauth calls this hook."""
        user.name = self.cleaned_data["name"]
        user.save(update_fields=["name"])
