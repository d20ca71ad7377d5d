"""Options, error handling and formatting for the commands that call a server."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

from heldout.client import Client, ClientError


class CommandResult(NamedTuple):
    """What a command prints: `data` with `--json`, and otherwise `text`."""

    data: Any
    text: str


predictions_option = click.option(
    "-f",
    "--file",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file with your predictions.",
)


def competition_command(handler: Callable[..., CommandResult]) -> click.Command:
    """Turn `handler(client, slug, **options)` into a command whose options match those of Kaggle's client."""

    @click.command()
    @click.argument("slug", required=False, metavar="[COMPETITION]")
    @click.option("-c", "--competition", help="The competition's short name, as in its URL.")
    @click.option("-q", "--quiet", is_flag=True, help="Show no progress bars.")
    @click.option("--json", "as_json", is_flag=True, help="Print the result or the error as JSON.")
    @wraps(handler)
    def run_handler(
        slug: str | None, competition: str | None, quiet: bool, as_json: bool, **options: Any
    ) -> None:
        slugs = {slug, competition} - {None, ""}
        if len(slugs) != 1:
            raise click.UsageError("Name one competition, as in -c robots.")
        with exit_on_error(as_json):
            client = Client(progress=not quiet and sys.stderr.isatty())
            result = handler(client, slugs.pop(), **options)
        click.echo(json.dumps(result.data) if as_json else result.text)

    return run_handler


@contextmanager
def exit_on_error(as_json: bool = False) -> Iterator[None]:
    """Print a ClientError or OSError from the block, as text or JSON, and exit with status 1."""
    try:
        yield
    except (ClientError, OSError) as error:
        client_error = error if isinstance(error, ClientError) else ClientError("os_error", str(error))
        if as_json:
            click.echo(json.dumps(client_error.to_dict()))
            raise SystemExit(1) from None
        lines = map(replace_control_characters, client_error.detail.splitlines())
        raise click.ClickException("\n".join(lines)) from None


def format_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return `header` and `rows` as left-aligned columns. None is an empty cell."""
    body = ([replace_control_characters("" if cell is None else str(cell)) for cell in row] for row in rows)
    lines = [header, *body]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)


def append_notes(text: str, notes: Sequence[str]) -> str:
    """Return `text` followed by a line for each of `notes`."""
    return "\n".join([text, *(f"Note: {replace_control_characters(note)}" for note in notes)])


def format_local_time(timestamp: str | None) -> str | None:
    """Format an ISO 8601 `timestamp` in the local time zone. None stays None."""
    return timestamp and f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M %Z}"


def replace_control_characters(text: str) -> str:
    """Replace unprintable characters with spaces, so that other users' text cannot control the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
