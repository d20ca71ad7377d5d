"""`heldout submit`: submit predictions to a competition."""

from pathlib import Path

import click

from heldout.cli._client import CommandResult, append_notes, competition_command, predictions_option
from heldout.client import Client
from heldout.client.client import list_submission_notes


@competition_command
@predictions_option
@click.option("-m", "--message", default="", help="A description of the submission.")
@click.option("--wait/--no-wait", default=True, help="Whether to wait for the score. [default: wait]")
def submit(client: Client, slug: str, file: Path, message: str, wait: bool) -> CommandResult:
    """Submit predictions and print their public score. Exits with 1 if they are rejected."""
    submission = client.upload(slug, file, message, wait=wait)
    if submission["status"] == "scored":
        outcome = f"has the public score {submission['public_score']}."
    else:
        outcome = f"was received. See its score with `heldout submissions -c {slug}`."
    text = append_notes(f"Submission {submission['id']} {outcome}", list_submission_notes(submission))
    return CommandResult(submission, text)
