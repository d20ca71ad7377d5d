"""Random join codes and URL secrets. The first migration imports this module, so it cannot move."""

import re

from django.utils.crypto import get_random_string

# Omits 0, O, 1, I and L, which are easy to confuse on a slide. Ten characters hold about 50 bits.
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
CODE_LENGTH = 10
SECRET_LENGTH = 32


def new_code() -> str:
    """Return a random join code, which is short enough to type."""
    return get_random_string(CODE_LENGTH, CODE_ALPHABET)


def new_secret() -> str:
    """Return a random secret for use in a URL."""
    return get_random_string(SECRET_LENGTH)


def normalise_code(typed_code: str) -> str:
    """Return `typed_code` as codes are stored: in upper case, without separators."""
    return re.sub(r"[^A-Z0-9]", "", typed_code.upper())
