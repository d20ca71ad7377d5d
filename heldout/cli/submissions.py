"""`heldout submissions`: list the team's submissions."""

from typing import Any

from heldout.cli._client import CommandResult, competition_command, format_local_time, format_table
from heldout.client import Client

HEADER = ["Id", "Received", "Status", "Public", "Private", "File", "Message"]
LABELS_BY_FLAG = {"picked": "selected", "voided": "voided"}


@competition_command
def submissions(client: Client, slug: str) -> CommandResult:
    """List your team's submissions, and show how many are left."""
    team_submissions, quota = client.submissions(slug), client.quota(slug)
    rows = list(map(_format_row, team_submissions))
    text = format_table(HEADER, rows) if rows else "No submissions yet."
    text += f"\nSubmissions left: {quota['remaining']}."
    if quota["resets_at"]:
        text += f" The daily limit resets at {format_local_time(quota['resets_at'])}."
    return CommandResult(team_submissions, text)


def _format_row(submission: dict[str, Any]) -> list[object]:
    labels = [submission["status"], *(label for flag, label in LABELS_BY_FLAG.items() if submission[flag])]
    if submission["timing"] != "on_time":
        labels.append(submission["timing"])
    return [
        submission["id"],
        format_local_time(submission["received_at"]),
        ", ".join(labels),
        *(submission[field] for field in ("public_score", "private_score", "file_name", "description")),
    ]
