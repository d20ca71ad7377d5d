"""Closing a connection whose client is still sending a body that has been rejected."""

import socket
import time
from contextlib import suppress
from typing import Any

from waitress import wasyncore

IDLE_TIMEOUT_SECONDS = 10
MAX_DURATION_SECONDS = 600
BLOCK_BYTES = 2**18


class LingeringClose(wasyncore.dispatcher):
    """Discards the input of `connection` until the client closes it.

    Closing a socket that has unread input resets the connection. Browsers and `requests` send the whole body
    before they read the response, so they would report the reset in place of the response.
    """

    def __init__(self, connection: socket.socket, socket_map: dict[int, Any]) -> None:
        super().__init__(connection, socket_map)
        self._started_at = self._read_at = time.monotonic()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_WR)

    def readable(self) -> bool:
        now = time.monotonic()
        if now - self._read_at > IDLE_TIMEOUT_SECONDS or now - self._started_at > MAX_DURATION_SECONDS:
            self.close()
            return False
        return True

    def writable(self) -> bool:
        return False

    def handle_read(self) -> None:
        self._read_at = time.monotonic()
        self.recv(BLOCK_BYTES)

    def handle_close(self) -> None:
        self.close()
