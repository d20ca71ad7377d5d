"""File storage: the data directory, or an S3 bucket."""

import os
from typing import Any

from heldout.environment import get_data_directory, get_int_env

MAX_DATA_FILE_BYTES = get_int_env("HELDOUT_MAX_DATA_FILE_MB", 4096) * 2**20

FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "heldout.server.upload_handler.CleanupUploadHandler",
]

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "competition.common.storage.DurableStorage",
        "OPTIONS": {
            "location": get_data_directory() / "files",
            "file_permissions_mode": 0o600,
            "directory_permissions_mode": 0o700,
        },
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if _bucket := os.environ.get("HELDOUT_S3_BUCKET"):
    from botocore.config import Config

    STORAGES["default"] = {
        "BACKEND": "competition.common.s3_storage.StreamingS3Storage",
        "OPTIONS": {
            "bucket_name": _bucket,
            "location": os.environ.get("HELDOUT_S3_PREFIX", "").strip("/"),
            "endpoint_url": os.environ.get("HELDOUT_S3_ENDPOINT") or None,
            "region_name": os.environ.get("HELDOUT_S3_REGION") or None,
            "access_key": os.environ.get("HELDOUT_S3_ACCESS_KEY") or None,
            "secret_key": os.environ.get("HELDOUT_S3_SECRET_KEY") or None,
            "max_memory_size": 16 * 2**20,
            "client_config": Config(
                connect_timeout=3,
                read_timeout=15,
                # Each download holds a connection while it lasts.
                max_pool_connections=100,
                retries={"mode": "standard", "total_max_attempts": 2},
                # Many S3-compatible servers reject the checksums that botocore sends by default.
                request_checksum_calculation="when_required",
            ),
        },
    }
