"""Writing zip archives."""

from io import BytesIO
from zipfile import ZIP_STORED, ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from competition.common.file_streams import BLOCK_BYTES
from competition.common.zip_stream import build_zip, stream_zip, write_zip


@pytest.mark.parametrize("make_zip", [build_zip, lambda members: b"".join(stream_zip(members))])
def test_zip_holds_bytes_stored_files_and_chunks(make_zip):
    path = default_storage.save("data/zip-member", ContentFile(b"stored"))
    members = [("a.txt", b"bytes"), ("b.txt", path), ("c.txt", iter([b"chu", b"nks"])), ("empty.txt", b"")]
    archive = ZipFile(BytesIO(make_zip(members)))
    assert [archive.read(name) for name in archive.namelist()] == [b"bytes", b"stored", b"chunks", b""]


def test_stream_zip_yields_before_member_is_fully_read():
    source_chunks = iter([bytes(BLOCK_BYTES)] * 4)
    chunks = stream_zip([("images.zip", source_chunks)])
    assert len(next(chunks)) >= BLOCK_BYTES
    assert next(source_chunks, None) is not None


def test_write_zip_without_compression_stores_members(tmp_path):
    write_zip(tmp_path / "data.zip", [("train.csv", bytes(1000))], compress=False)
    with ZipFile(tmp_path / "data.zip") as archive:
        assert archive.getinfo("train.csv").compress_type == ZIP_STORED
