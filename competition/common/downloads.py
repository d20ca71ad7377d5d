"""Responses that serve a file. All are attachments, so a browser never renders what a user uploaded."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import content_disposition_header, http_date

from competition.common.file_streams import BLOCK_BYTES, get_file_metadata, get_s3_storage
from competition.common.request_threads import release_thread_and_connection

SINGLE_RANGE_PATTERN = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})")


class _FileSlice(File):
    """A file that is positioned at the start of `byte_range`, and whose reads end at its stop.

    The server's event loop sends such a file, so a paused download holds no thread and no buffer.
    """

    def __init__(self, file: IO[bytes], byte_range: range) -> None:
        super().__init__(file)
        self._stop = byte_range.stop
        file.seek(byte_range.start)

    def read(self, size: int = -1) -> bytes:
        remaining_bytes = max(0, self._stop - self.tell())
        return super().read(remaining_bytes if size < 0 else min(size, remaining_bytes))


def serve_stored_file(request: HttpRequest, path: str, name: str) -> HttpResponseBase:
    """Serve the file at the storage `path` as the attachment `name`, with support for `Range` and `ETag`."""
    metadata = get_file_metadata(path)
    # A stored file is never rewritten, so its path identifies its content.
    response = _serve_content(request, partial(_stream_stored_file, path, name), metadata.size, path.encode())
    response["Last-Modified"] = http_date(metadata.modified_at.timestamp())
    return response


def serve_generated_file(request: HttpRequest, content: bytes, name: str) -> HttpResponseBase:
    """Serve `content` as the attachment `name`, with support for `Range` and `ETag`.

    The content type follows from `name`, so use this only for content that the site generates.
    """
    return _serve_content(request, partial(_stream_file, BytesIO(content), name), len(content), content)


def serve_zip_stream(chunks: Iterator[bytes], name: str) -> HttpResponseBase:
    """Serve the `chunks` of `stream_zip` as the attachment `name`. Such a download cannot be resumed."""
    if s3_storage := get_s3_storage():
        # Once the status has been sent, a failure can only close the connection.
        s3_storage.check_bucket()
    response = _stream_chunks(chunks, name, "application/zip")
    response["Cache-Control"] = "private, no-store"
    return response


def _serve_content(
    request: HttpRequest, stream_range: Callable[[range], HttpResponseBase], size: int, identity: bytes
) -> HttpResponseBase:
    """Return the response of `stream_range` for the requested part of `size` bytes, with an `ETag`.

    The `ETag` is computed from `identity`. The status is 304 if the client has the file, 206 or 416 if it
    requests one byte range, and otherwise 200.
    """
    etag = f'"{hashlib.sha256(identity).hexdigest()[:32]}"'
    if (
        conditional_response := get_conditional_response(request, etag)
    ) and conditional_response.status_code == 304:
        conditional_response["ETag"] = etag
        return conditional_response
    byte_range = _parse_range_header(request, size) if request.headers.get("If-Range", etag) == etag else None
    if byte_range is None:
        response = stream_range(byte_range := range(size))
    elif byte_range:
        response = stream_range(byte_range)
        response.status_code = 206
        response["Content-Range"] = f"bytes {byte_range.start}-{byte_range.stop - 1}/{size}"
    else:
        error = {"code": "bad_range", "detail": f"The file has only {size} bytes."}
        return JsonResponse(error, status=416, headers={"Content-Range": f"bytes */{size}"})
    response["Content-Length"], response["ETag"] = len(byte_range), etag
    response["Accept-Ranges"], response["Cache-Control"] = "bytes", "private, no-cache"
    return response


def _stream_stored_file(path: str, name: str, byte_range: range) -> HttpResponseBase:
    content_type = "application/octet-stream"
    if s3_storage := get_s3_storage():
        return _stream_chunks(s3_storage.read_blocks(path, byte_range), name, content_type)
    return _stream_file(default_storage.open(path), name, byte_range, content_type)


def _stream_file(
    file: IO[bytes], name: str, byte_range: range, content_type: str | None = None
) -> HttpResponseBase:
    response = FileResponse(
        _FileSlice(file, byte_range), as_attachment=True, filename=name, content_type=content_type
    )
    response.block_size = BLOCK_BYTES
    return response


def _stream_chunks(chunks: Iterator[bytes], name: str, content_type: str) -> HttpResponseBase:
    """Return a response that sends `chunks` outside the active threads.

    The first chunk is read here, so that a failure to open the source becomes an error response.
    """
    first_chunk = next(chunks, b"")

    def iterate_chunks() -> Iterator[bytes]:
        with release_thread_and_connection():
            yield first_chunk
            yield from chunks

    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(iterate_chunks(), content_type=content_type, headers=headers)


def _parse_range_header(request: HttpRequest, size: int) -> range | None:
    """Return the requested byte range, which is empty if it starts beyond `size`.

    Return None if the header is absent, malformed or has several ranges, which HTTP allows a server to
    ignore.
    """
    match = SINGLE_RANGE_PATTERN.fullmatch(request.headers.get("Range", ""))
    first, last = match.groups() if match else ("", "")
    if not first:
        return range(max(0, size - int(last)), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)
