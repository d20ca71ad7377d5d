"""A real SMTP server on loopback that accepts, rejects or hangs, as the test configures it."""

import asyncio
import email
import email.policy
import re
from contextlib import contextmanager

from aiosmtpd.controller import Controller

from competition.notifications.outbox import send_due_emails
from tests.support.site import find_free_port

PUBLIC_URL = "https://heldout.example.edu"
HANG = "hang"
EVERY_ADDRESS = "*"


class MailServer:
    """`rcpt_replies` and `data_replies` map a recipient, or `EVERY_ADDRESS`, to an SMTP reply or `HANG`."""

    def __init__(self):
        self.messages, self.rcpt_replies, self.data_replies = [], {}, {}
        self.port, self.rcpt_count, self._controller = find_free_port(), 0, None

    def start(self):
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="localhost")
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
        self._controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        self.rcpt_count += 1
        envelope.rcpt_tos.append(address)
        return await _get_reply(self.rcpt_replies, address) or "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if reply := await _get_reply(self.data_replies, envelope.rcpt_tos[0]):
            return reply
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def collect_messages(self):
        """Run the outbox, and return the messages accepted since the last call, by recipient."""
        while send_due_emails():
            pass
        messages, self.messages = self.messages, []
        assert len({message["To"] for message in messages}) == len(messages)
        return {message["To"]: message for message in messages}

    def collect_link(self, recipient):
        """Return the path of the link in the new message to `recipient`."""
        return re.search(rf"{PUBLIC_URL}(\S+)", self.collect_messages()[recipient].get_content())[1]


@contextmanager
def run_mail_server(settings):
    """Start a `MailServer`, and point Django's `settings` at it."""
    server = MailServer()
    server.start()
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": server.port, "timeout": 10}}}
    settings.MAIL_IS_SET_UP, settings.ACCOUNT_EMAIL_VERIFICATION = True, "optional"
    settings.DEFAULT_FROM_EMAIL, settings.PUBLIC_URL = "heldout@example.edu", PUBLIC_URL
    try:
        yield server
    finally:
        server.stop()


async def _get_reply(replies, address):
    reply = replies.get(address) or replies.get(EVERY_ADDRESS)
    if reply == HANG:
        await asyncio.Event().wait()
    return reply
