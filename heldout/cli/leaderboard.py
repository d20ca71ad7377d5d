"""`heldout leaderboard`: print a competition's leaderboard."""

from typing import Any

import click

from heldout.cli._client import CommandResult, competition_command, format_local_time, format_table
from heldout.client import Client

HEADER = ["Rank", "Team", "Score", "Submissions", "Submitted"]


@competition_command
@click.option("--split", type=click.Choice(["public", "private"]), default="public", show_default=True)
def leaderboard(client: Client, slug: str, split: str) -> CommandResult:
    """Print the leaderboard. The private one is available after the results are released."""
    rows = client.list_leaderboard_rows(slug, split)
    text = format_table(HEADER, list(map(_format_row, rows))) if rows else "The leaderboard is empty."
    return CommandResult(rows, text)


def _format_row(row: dict[str, Any]) -> list[object]:
    if row["baseline"]:
        return ["baseline", row["team"], row["score"], None, None]
    return [row["rank"], row["team"], row["score"], row["entries"], format_local_time(row["submitted_at"])]
