"""The metrics token and logging."""

import os

from heldout.environment import get_choice_env

METRICS_TOKEN = os.environ.get("HELDOUT_METRICS_TOKEN", "")

_log_format = get_choice_env("HELDOUT_LOG_FORMAT", "plain", "json")
_log_level = get_choice_env("HELDOUT_LOG_LEVEL", "warning", "info", "error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "heldout.ops.logs.PlainFormatter"},
        "json": {"()": "heldout.ops.logs.JsonFormatter"},
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "heldout": {"level": _log_level},
        "competition": {"level": _log_level},
        "django.request": {"level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
