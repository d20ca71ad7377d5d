"""The Django project (settings, root URLs, server, command line and demo) and the students' `Client`."""

lazy from heldout.client import Client

__all__ = ["Client"]
