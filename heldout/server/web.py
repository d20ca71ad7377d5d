"""The web process. Waitress does socket I/O outside the request threads, so a slow client occupies none."""

import logging
import socket
import sys
from collections.abc import Mapping
from multiprocessing.synchronize import Semaphore

from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, InterfaceError, close_old_connections
from waitress import create_server

from competition.common.hooks import hooks
from competition.submissions.intake import HEARTBEAT_SECONDS, publish_watermark
from heldout.server.channel import ClientChannel
from heldout.server.dispatcher import RequestDispatcher
from heldout.server.periodic import start_periodic_thread
from heldout.server.thread_pool import release_current_thread

logger = logging.getLogger(__name__)

MAX_OPEN_FILES = 10_000


def run_web_server(listener: socket.socket, wakeup_semaphores: Mapping[str, Semaphore]) -> None:
    """Serve HTTP on `listener` forever. `wakeup_semaphores` wakes the built-in workers, by lane."""
    hooks.register_wakeup_semaphores(wakeup_semaphores)
    hooks.register_job_workers()
    hooks.register_spare_thread_provider(release_current_thread)
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        _dispatcher=RequestDispatcher(),
        connection_limit=raise_connection_limit(),
        # A browser keeps up to six idle connections, and each one slows every iteration of the event loop.
        channel_timeout=20,
        cleanup_interval=5,
        asyncore_use_poll=True,
        # `ClientChannel` applies the limit of each route.
        max_request_body_size=sys.maxsize,
        recv_bytes=2**18,
        # A streamed response waits for its client beyond this size, and no response uses a temporary file.
        outbuf_high_watermark=2**19,
        outbuf_overflow=sys.maxsize,
        clear_untrusted_proxy_headers=False,
        ident="Heldout",
    )
    server.channel_class = ClientChannel
    # Send the first heartbeat before the first request, so that a release waits for this process.
    _send_heartbeat()
    start_periodic_thread(HEARTBEAT_SECONDS, _send_heartbeat)
    server.run()


def _send_heartbeat() -> None:
    try:
        publish_watermark()
    except (DatabaseError, InterfaceError) as error:
        logger.warning("The intake watermark could not be stored: %s", error)
    finally:
        close_old_connections()


def raise_connection_limit() -> int:
    """Raise this process's limit on open files, and return how many connections it may accept.

    Each connection may need a second descriptor, for the temporary file of its upload.
    """
    if sys.platform == "win32":
        return 500  # select() on Windows is limited to 512 sockets.
    import resource

    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    file_limit = max(soft_limit, min(MAX_OPEN_FILES, hard_limit))
    resource.setrlimit(resource.RLIMIT_NOFILE, (file_limit, hard_limit))
    return file_limit // 2
