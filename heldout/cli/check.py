"""`heldout check`: validate predictions on the server."""

from pathlib import Path

from heldout.cli._client import CommandResult, append_notes, competition_command, predictions_option
from heldout.client import Client


@competition_command
@predictions_option
def check(client: Client, slug: str, file: Path) -> CommandResult:
    """Validate predictions without using a submission. Exits with 1 if they are invalid."""
    notes = client.check(slug, file)
    data = {"valid": True, "problems": [], "notes": notes}
    return CommandResult(data, append_notes("The file is valid.", notes))
