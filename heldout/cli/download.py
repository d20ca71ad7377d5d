"""`heldout download`: download a competition's data files."""

from pathlib import Path

import click

from heldout.cli._client import CommandResult, competition_command
from heldout.client import Client


@competition_command
@click.option("-f", "--file", default="", help="Download only the file with this name.")
@click.option(
    "-p",
    "--path",
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory. [default: the competition's short name]",
)
def download(client: Client, slug: str, file: str, path: Path | None) -> CommandResult:
    """Download a competition's data files. Files that are up to date are skipped."""
    output_directory = client.download(slug, path, file=file).resolve()
    return CommandResult({"folder": str(output_directory)}, f"The data is in {output_directory}.")
