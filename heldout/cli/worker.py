"""`heldout worker`: run workers without a web server."""

import os

import click

from heldout.environment import set_up_django
lazy from heldout.ops.heartbeats import get_local_worker_lanes
lazy from heldout.server.processes import run_processes

# The values of `competition.models.Lane`, which cannot be imported before Django is set up.
LANES = ("uploads", "requests", "background")


@click.command()
@click.option("--lane", "lanes", type=click.Choice(LANES), multiple=True, default=LANES, show_default=True)
@click.option(
    "--check", is_flag=True, help="Start nothing. Fail unless each lane has a worker on this machine."
)
def worker(lanes: tuple[str, ...], check: bool) -> None:
    """Run the workers for `heldout serve --web-only`. The background lane includes the requests lane."""
    # The web process that deferred a request has validated its host.
    os.environ["HELDOUT_ALLOWED_HOSTS"] = "*"
    set_up_django()
    # A deployment that names only "uploads" and "background" is complete.
    selected_lanes = {*lanes, "requests"} if "background" in lanes else set(lanes)
    if not check:
        run_processes(None, selected_lanes)
    elif missing_lanes := selected_lanes - get_local_worker_lanes():
        raise click.ClickException(
            f"This machine has no live worker for: {', '.join(sorted(missing_lanes))}."
        )
