"""Django's handler for uploads that are too large for memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler


class CleanupUploadHandler(TemporaryFileUploadHandler):
    """Deletes a file that cannot be written. It would keep the disk full until a garbage collection."""

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        with self._delete_on_error():
            return super().receive_data_chunk(raw_data, start)

    def file_complete(self, file_size: int) -> UploadedFile | None:
        with self._delete_on_error():
            return super().file_complete(file_size)

    @contextmanager
    def _delete_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            with suppress(OSError):  # Closing flushes the file, which fails again.
                self.file.close()
            raise
