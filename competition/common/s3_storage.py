"""File storage in an S3 bucket. Only the settings name this module, because boto3 is optional."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from botocore.response import StreamingBody
from django.core.files import File
from storages.backends.s3 import S3Storage
from storages.utils import clean_name

from competition.common.file_streams import BLOCK_BYTES, FileMetadata
from competition.common.request_threads import release_thread_and_connection
from competition.common.storage import StorageUnavailableError

logger = logging.getLogger(__name__)


class StreamingS3Storage(S3Storage):
    """S3 storage that can stream an object, and that waits for the bucket outside the active threads.

    A failure of the bucket raises `StorageUnavailableError`.
    """

    @cached_property
    def connection(self) -> Any:
        """One boto3 resource for all threads, as `bucket` is. Creating one for each thread is slow."""
        return super().connection

    def check_bucket(self) -> None:
        """Raise `StorageUnavailableError` unless the bucket responds."""
        with _wait_for_bucket():
            self.connection.meta.client.list_objects(Bucket=self.bucket_name, Prefix=self.location, MaxKeys=1)

    def get_metadata(self, name: str) -> FileMetadata:
        """Return the size and modification time of the object `name`."""
        with _wait_for_bucket():
            stored_object = self._get_object(name)
            return FileMetadata(stored_object.content_length, stored_object.last_modified)

    def read_blocks(self, name: str, byte_range: range | None = None) -> Iterator[bytes]:
        """Yield the object `name`, or its non-empty `byte_range`, in blocks as it arrives."""
        options = {"Range": f"bytes={byte_range.start}-{byte_range.stop - 1}"} if byte_range else {}
        with _wait_for_bucket():
            body = self._get_object(name).get(**options)["Body"]
        with closing(body):
            while block := _read_block(body):
                yield block

    def delete(self, name: str) -> None:
        with _wait_for_bucket():
            super().delete(name)

    def _open(self, name: str, mode: str = "rb") -> File:
        with _wait_for_bucket(), ExitStack() as cleanup:
            file = cleanup.enter_context(super()._open(name, mode))
            # This fetches the object, which the first read would otherwise do outside this block.
            file.open()
            cleanup.pop_all()
            return file

    def _save(self, name: str, content: File) -> str:
        with _wait_for_bucket():
            return super()._save(name, content)

    def _get_object(self, name: str) -> Any:
        return self.bucket.Object(self._normalize_name(clean_name(name)))


def _read_block(body: StreamingBody) -> bytes:
    with _wait_for_bucket():
        return body.read(BLOCK_BYTES)


@contextmanager
def _wait_for_bucket() -> Iterator[None]:
    """Release the request thread. Reraise errors as `FileNotFoundError` or `StorageUnavailableError`."""
    try:
        with release_thread_and_connection():
            yield
    except (BotoCoreError, Boto3Error, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") in ("404", "NoSuchKey"):
            raise FileNotFoundError from error
        logger.exception("A request to the S3 bucket failed")
        raise StorageUnavailableError from error
