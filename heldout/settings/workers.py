"""Process counts, the limits of scoring, jobs and training, and Celery."""

import os
import ssl
from urllib.parse import urlsplit

import psutil

from heldout.environment import get_int_env

_core_count = min(os.cpu_count() or 1, 4)
WEB_PROCESSES = get_int_env("HELDOUT_WEB_PROCESSES", _core_count)
SCORING_PROCESSES = get_int_env("HELDOUT_SCORING_PROCESSES", max(_core_count, 2))
SCORING_SECONDS = get_int_env("HELDOUT_SCORING_SECONDS", 45)
SCORING_MEMORY_BYTES = get_int_env("HELDOUT_SCORING_MEMORY_MB", 3072) * 2**20
JOB_PROCESSES = get_int_env("HELDOUT_JOB_PROCESSES", 2)
JOB_SECONDS = get_int_env("HELDOUT_JOB_SECONDS", 600)
LEASE_SECONDS = get_int_env("HELDOUT_LEASE_SECONDS", 10)

_half_of_memory_mb = psutil.virtual_memory().total // 2**21
# One core is reserved for web requests and scoring.
_spare_core_count = max(1, (os.cpu_count() or 1) - 1)
TRAINING_SECONDS = get_int_env("HELDOUT_TRAINING_SECONDS", 1800)
TRAINING_MEMORY_MB = get_int_env("HELDOUT_TRAINING_MEMORY_MB", min(8192, _half_of_memory_mb))
TRAINING_THREADS = get_int_env("HELDOUT_TRAINING_THREADS", min(8, _spare_core_count))

REDIS_URL = os.environ.get("REDIS_URL", "")
CELERY_BROKER_URL = REDIS_URL
if urlsplit(REDIS_URL).scheme == "rediss":
    # Without TLS options, kombu accepts any certificate. Those in the URL's query take precedence.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True}
# Without this, Celery would reconnect to the database for every message.
CELERY_DB_REUSE_MAX = 100_000
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
