"""The students' client for a Heldout server. It does not depend on Django."""

from heldout.client.client import Client
from heldout.client.exceptions import ClientError, Refused

__all__ = ["Client", "ClientError", "Refused"]
