"""`heldout login`: verify an API token and save it."""

import sys

import click

from heldout.cli._client import exit_on_error, replace_control_characters
from heldout.client.connection import ApiConnection
from heldout.client.credentials import find_credentials, is_remote_url, normalise_site_url, save_credentials


@click.command()
@click.argument("url", envvar="HELDOUT_URL")
def login(url: str) -> None:
    """Save an API token for the server at URL. The token is read from a prompt or from standard input."""
    with exit_on_error():
        url = normalise_site_url(url)
        if url.startswith("http:") and is_remote_url(url):
            warning = f"Warning: {url} is not encrypted, so others on the network can read your token."
            click.echo(warning, err=True)
        if sys.stdin.isatty():
            token = click.prompt(f"Paste a token from {url}/account/tokens/", hide_input=True)
        else:
            token = sys.stdin.readline().strip()
        credentials = find_credentials(url, token)
        account = ApiConnection(credentials, show_progress=False, retry_delays_seconds=()).get_json("me/")
        credentials_path = save_credentials(credentials)
    email = replace_control_characters(account["email"])
    click.echo(f"Signed in to {url} as {email}. The token is saved in {credentials_path}.")
