"""Reuse the stack tests' PostgreSQL fixture."""

from tests.stack.conftest import postgres

__all__ = ["postgres"]
