"""Resumable downloads of a competition's data files."""

import hashlib
import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from heldout.client.connection import ApiConnection
from heldout.client.exceptions import ClientError

BLOCK_BYTES = 2**18


def download_file(
    connection: ApiConnection, list_path: str, data_file: dict[str, Any], output_directory: Path
) -> None:
    """Download `data_file`, an item of the list at `list_path`, unless the local copy is up to date.

    A complete copy gets the file's `created_at` as its modification time. That time and the size identify
    an up-to-date copy. Raise ClientError if the name would lead outside `output_directory`.
    """
    name, size = data_file["name"], data_file["size"]
    if Path(name).name != name or name == "..":
        raise ClientError("bad_name", f"The server lists “{name}”, which is a path and not a file name.")
    target = output_directory / name
    created_at_ns = round(datetime.fromisoformat(data_file["created_at"]).timestamp() * 10**6) * 1000
    if target.exists() and (target.stat().st_size, target.stat().st_mtime_ns) == (size, created_at_ns):
        return
    complete_copy = connection.call_with_retries(
        lambda: _resume_download(connection, list_path + quote(name), target, size)
    )
    os.utime(complete_copy, ns=(created_at_ns, created_at_ns))
    complete_copy.replace(target)


def _resume_download(connection: ApiConnection, path: str, target: Path, total_bytes: int) -> Path:
    """Complete the partial copy of `target`, and return its path.

    The copy's suffix is the ETag, so parts of two versions are never joined.
    """
    stem = f".heldout-{hashlib.sha256(target.name.encode()).hexdigest()[:16]}"
    previous_copy = next(target.parent.glob(f"{stem}.*"), None)
    headers = {"Accept-Encoding": "identity"}
    if previous_copy and 0 < (offset := previous_copy.stat().st_size) < total_bytes:
        headers |= {"Range": f"bytes={offset}-", "If-Range": f'"{previous_copy.suffix[1:]}"'}
    with connection.send_request("GET", path, headers=headers, stream=True) as response:
        if previous_copy and response.status_code != 206:
            previous_copy.unlink()
        etag = re.sub(r"\W", "", response.headers.get("ETag", "")) or "unknown"
        partial_copy = target.with_name(f"{stem}.{etag}")
        with (
            partial_copy.open("ab") as file,
            connection.open_progress_bar(target.name, total_bytes, file.tell()) as report_progress,
        ):
            for block in response.iter_content(BLOCK_BYTES):
                report_progress(file.write(block))
    return partial_copy
