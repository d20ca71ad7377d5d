"""`heldout user`: manage accounts."""

import click
lazy from django.core.exceptions import ValidationError
lazy from django.db import transaction

from heldout.environment import get_site_url, set_up_django
lazy from competition.accounts.links import create_sign_in_path
lazy from competition.accounts.services import add_verified_account
lazy from competition.accounts.tokens import create_token
lazy from competition.common.exceptions import ServiceError
lazy from competition.models import User


@click.group()
def user() -> None:
    """Manage accounts."""


@user.command("add")
@click.argument("emails", nargs=-1, required=True)
@click.option("--instructor", is_flag=True, help="Allow the accounts to create courses.")
@click.option("--token", is_flag=True, help="Print an API token instead of a sign-in link.")
def add_users(emails: tuple[str, ...], instructor: bool, token: bool) -> None:
    """Create accounts with verified email addresses, and print a one-time sign-in link for each."""
    set_up_django(migrate=True)
    lines = []
    with transaction.atomic():
        for email in emails:
            try:
                account = add_verified_account(email, can_teach=instructor)
            except ValidationError:
                raise click.BadParameter(
                    f"“{email}” is not an email address. No account was created."
                ) from None
            if token:
                lines.append(f"{account.email} {_create_secret(account)}")
            else:
                lines.append(f"{account.email} {get_site_url()}{create_sign_in_path(account)}")
    click.echo("\n".join(lines))


def _create_secret(account: User) -> str:
    try:
        return create_token(account, "Created by the operator")[1]
    except ServiceError as error:
        raise click.ClickException(f"{account.email}: {error.detail} No account was created.") from None
