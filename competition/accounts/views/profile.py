"""Pages for the user's own name and API tokens."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competition.accounts.forms.account import ProfileForm, TokenForm
from competition.accounts.selectors import has_verified_email
from competition.accounts.services import rename_user
from competition.accounts.tokens import create_token, revoke_token
from competition.common.http import get_site_url
from competition.common.web.forms import bind_form
from competition.common.web.pages import get_request_user


def edit_account(request: HttpRequest) -> HttpResponse:
    """Show the account page, and save the user's name."""
    user = get_request_user(request)
    form = bind_form(request, ProfileForm, initial={"name": user.name})
    if form.is_valid():
        rename_user(user, form.cleaned_data["name"])
        messages.success(request, "Saved your name.")
        return redirect("account")
    context = {"form": form, "is_verified": has_verified_email(user)}
    return render(request, "competition/accounts/account.html", context)


@never_cache
def list_tokens(request: HttpRequest) -> HttpResponse:
    """List the user's API tokens. A POST creates one and shows its secret."""
    user, secret = get_request_user(request), None
    form = bind_form(request, TokenForm)
    if form.is_valid():
        _, secret = create_token(
            user, form.cleaned_data["purpose"], submit_only=form.cleaned_data["submit_only"]
        )
    context = {"form": form, "secret": secret, "tokens": user.tokens.all(), "site_url": get_site_url(request)}
    return render(request, "competition/accounts/tokens.html", context)


@require_POST
def remove_token(request: HttpRequest, token_id: int) -> HttpResponse:
    """Revoke one of the user's API tokens."""
    revoke_token(get_request_user(request), token_id)
    messages.success(request, "Revoked the token.")
    return redirect("tokens")
