"""`heldout serve`: run the web server and the workers."""

import os
import socket

import click

from heldout.cli.worker import LANES
from heldout.environment import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    get_data_directory,
    get_public_url,
    get_site_url,
    save_listen_url,
    set_up_django,
    use_demo_data_directory,
)
lazy from competition.accounts.setup import get_setup_path, is_setup_pending
lazy from competition.jobs.cleanup import discard_results
lazy from competition.models import Job
lazy from heldout.demo import prepare_demo
lazy from heldout.server.processes import run_processes

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


@click.command()
@click.option("--demo", is_flag=True, help="Serve an example course from a separate data directory.")
@click.option("--host", default=DEFAULT_HOST, show_default=True, help="The address to listen on.")
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
@click.option("--web-only", is_flag=True, help="Start no workers, because they run elsewhere.")
def serve(demo: bool, host: str, port: int, web_only: bool) -> None:
    """Migrate the database, then serve the site and score submissions."""
    if demo:
        use_demo_data_directory()
    if host not in LOOPBACK_HOSTS and not get_public_url():
        # This machine's host names are unknown. Without a public URL no email is sent, so a forged Host
        # header cannot reach a link in one.
        os.environ.setdefault("HELDOUT_ALLOWED_HOSTS", "*")
    listener = _create_listener(host, port)
    set_up_django(migrate=True)
    # Another release may have computed them.
    discard_results(Job.objects.exclude(key=""))
    links = {}
    if demo:
        links = prepare_demo()
    elif is_setup_pending():
        links = {"Create the first instructor": get_setup_path()}

    click.echo(f"Heldout is at {get_site_url()}\nIts data is in {get_data_directory()}")
    for purpose, path in links.items():
        click.echo(f"{purpose} (one-time link): {get_site_url()}{path}")
    run_processes(listener, () if web_only else LANES)


def _create_listener(host: str, port: int) -> socket.socket:
    """Bind the socket that all web processes share, and save its URL."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise click.ClickException(f"{error.strerror}. Choose another --port or --host.") from None
    url_host = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    save_listen_url(f"http://{url_host}:{listener.getsockname()[1]}")
    return listener
