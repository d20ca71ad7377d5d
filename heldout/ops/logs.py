"""Plain and JSON log formatters that omit tokens, one-time links and answer key labels."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from django.db import InterfaceError, OperationalError
from django.urls import Resolver404, resolve

# These loggers include the request path in their messages, and a one-time link's path is a secret.
PATH_LOGGING_PREFIXES = ("django.", "waitress")
PATH_PATTERN = re.compile(r"(?<!\S)/\S+")
# These describe the infrastructure. The message of any other exception may quote a cell of an answer key.
SAFE_MESSAGE_ERRORS = (OSError, OperationalError, InterfaceError, ImportError)


class PlainFormatter(logging.Formatter):
    """Format a record as one line of text, followed by its traceback if it has one."""

    def format(self, record: logging.LogRecord) -> str:
        fields = _extract_fields(record)
        error = fields.pop("error", "")
        line = "{time} {level} {logger}: {message}".format_map(fields)
        details = "".join(f" {name}={value}" for name, value in getattr(record, "details", {}).items())
        return f"{line}{details}\n{error}".rstrip()


class JsonFormatter(logging.Formatter):
    """Format a record as one JSON object."""

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps({**_extract_fields(record), **getattr(record, "details", {})}, default=str)


def _extract_fields(record: logging.LogRecord) -> dict[str, object]:
    message = record.getMessage()
    if record.name.startswith(PATH_LOGGING_PREFIXES):
        message = PATH_PATTERN.sub(lambda match: _resolve_route(match[0]), message)
    fields: dict[str, object] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "process": record.process,
        "message": message,
    }
    if record.exc_info and (error := record.exc_info[1]):
        fields["error"] = _format_exception(error)
    return fields


def _resolve_route(path: str) -> str:
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "(an unknown path)"


def _format_exception(error: BaseException) -> str:
    """Format the tracebacks of `error` and its causes, with messages only for `SAFE_MESSAGE_ERRORS`."""
    sections, seen_ids = [], set()
    current: BaseException | None = error
    while current and id(current) not in seen_ids:
        seen_ids.add(id(current))
        frames = "".join(traceback.format_tb(current.__traceback__))
        message = f": {current}" if isinstance(current, SAFE_MESSAGE_ERRORS) else ""
        sections.append(f"{frames}{type(current).__name__}{message}")
        current = current.__cause__ or current.__context__
    return "\nwhich led to\n".join(reversed(sections))
