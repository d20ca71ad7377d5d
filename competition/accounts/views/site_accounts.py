"""The operator's pages for all accounts of the site."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from competition.accounts.forms.account import NewInstructorForm
from competition.accounts.links import create_reset_path
from competition.accounts.selectors import get_account, list_accounts
from competition.accounts.services import add_instructor
from competition.common.http import get_site_url
from competition.common.web.forms import add_errors_to_form, bind_form
from competition.common.web.pages import get_request_user
from competition.common.web.pagination import paginate_queryset
from competition.models import User


@never_cache
def list_site_accounts(request: HttpRequest) -> HttpResponse:
    """List all accounts. A POST adds an instructor and shows the link that sets their password."""
    operator = get_request_user(request)
    accounts = list_accounts(operator)
    form = bind_form(request, NewInstructorForm)
    if form.is_valid():
        with add_errors_to_form(form):
            return _render_reset_link(request, add_instructor(operator, form.cleaned_data["email"]))
    page = paginate_queryset(
        request, accounts, search=["name", "email"], sorts={"name": "name", "email": "email"}
    )
    return render(request, "competition/accounts/site_accounts.html", {"form": form, "page": page})


@require_POST
def show_account_reset_link(request: HttpRequest, user_id: int) -> HttpResponse:
    """Create a password reset link for any account, and show it."""
    return _render_reset_link(request, get_account(get_request_user(request), user_id))


def _render_reset_link(request: HttpRequest, account: User) -> HttpResponse:
    context = {"account": account, "link": get_site_url(request) + create_reset_path(account)}
    return render(request, "competition/accounts/reset_link.html", context)
