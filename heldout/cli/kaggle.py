"""`heldout kaggle`: run Kaggle's command line against a Heldout server."""

import sys
from importlib.util import find_spec

import click

from heldout.cli._client import exit_on_error
from heldout.client.kaggle import redirect


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def kaggle(arguments: tuple[str, ...]) -> None:
    """Run Kaggle's own client against your Heldout server.

    For example: heldout kaggle competitions submit -c robots -f submission.csv -m "First try"
    """
    # The other commands do not apply, and `auth` would send the user's kaggle.com credentials to the server.
    if next((argument for argument in arguments if not argument.startswith("-")), "") not in (
        "competitions",
        "c",
    ):
        raise click.UsageError("Only `heldout kaggle competitions ...` is supported.")
    if not (find_spec("kaggle") and find_spec("six")):
        raise click.ClickException("Install Kaggle's client first: pip install kaggle six")
    with exit_on_error():
        redirect()
    sys.argv = ["kaggle", *arguments]
    from kaggle.cli import main

    main()
