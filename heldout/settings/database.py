"""The database, and the cache that is stored in it."""

import os
from typing import Any

import dj_database_url

from heldout.connection_checks import check_pooled_connection
from heldout.environment import get_data_directory

DATA_DIR = get_data_directory()

DATABASES: dict[str, dict[str, Any]]
if _url := os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dict(dj_database_url.parse(_url, conn_health_checks=True))}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "heldout.sqlite3"}}

if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["CONN_MAX_AGE"] = None
    # SQLite has no row locks. IMMEDIATE serialises transactions, which keeps limits exact.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _pool = {
        "min_size": 1,
        "max_size": 8,
        "max_idle": 60,
        "timeout": 8,
        "check": check_pooled_connection,
        # The pool's exponential backoff would last minutes. Restarting it detects a recovery at once.
        "reconnect_timeout": 1,
        "reconnect_failed": lambda pool: pool.check(),
    }
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "pool": _pool,
        # This affects only `compiled_queries`, because other queries use client-side binding.
        "prepare_threshold": 5,
        **DATABASES["default"].get("OPTIONS", {}),
    }

# The cache holds only rate limit counters, which all processes must share and which must survive a Redis
# restart.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}
