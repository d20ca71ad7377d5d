"""Corrupt and oversized files get a clear error, without a crash, a hang or excessive memory use."""

import gzip
import importlib
import io
import math
import os
import random
import struct
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from mlcore import AnswerKey, InvalidFile, InvalidSubmission
from mlcore.tables import TableLimits, child_process, read_table

MIB = 2**20
COMPRESSION_METHODS = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
# For a longer fuzzing run: HELDOUT_FUZZ_ROUNDS=20000 pytest tests/mlcore/tables/test_limits.py
FUZZ_ROUNDS = int(os.environ.get("HELDOUT_FUZZ_ROUNDS", "250"))
FUZZ_TOKENS = [
    *(bytes([byte]) for byte in b',;\t"\n\r .-e0 |\0\xff'),
    b"nan",
    b"1e999",
    b"id",
    b"y",
    b"\xef\xbb\xbf",
]
FUZZ_TOKENS += [
    b",,",
    b"\n\n",
    b"9" * 30,
    b"True",
    b"1,000",
    b"\xc3\xa9",
    b"\xff\xfe",
    b"a b",
    b'""',
    b"-9223372036854775808",
]


def build_zip(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_workbook(cells):
    workbook = openpyxl.Workbook()
    for cell_reference, value in cells.items():
        workbook.active[cell_reference] = value
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def build_shared_string_bomb():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        workbook.add_worksheet().write_column(0, 0, ["x" * 32_000] * 2000)
    return buffer.getvalue()


def build_parquet(column, **options):
    pq.write_table(pa.table({"id": column}), buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def build_repeated_string_array():
    return pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), pa.array(["x" * MIB]))


def build_parquet_with_false_size():
    content = build_parquet(
        pa.array([f"{i}{'x' * MIB}" for i in range(40)]), compression="zstd", write_statistics=False
    )
    size = pq.read_metadata(io.BytesIO(content)).row_group(0).total_byte_size * 2
    encoded_size = bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21])
    assert encoded_size in content
    return content.replace(encoded_size, b"\x82\x80\x80\0")


OVERSIZED_FILES = {
    "Parquet with a false footer": build_parquet_with_false_size,
    "plain": lambda: b"1,1\n" * 10 * MIB,
    "gzip": lambda: gzip.compress(b"0" * MIB) * 20_000,
    "gzip members": lambda: gzip.compress(b"") * 100_001,
    "zip": lambda: build_zip({"a.csv": b"0" * 40 * MIB}),
    "zip by LZMA": lambda: build_zip({"a.csv": b"0" * 40 * MIB}, zipfile.ZIP_LZMA),
    "gzip in zip": lambda: build_zip({"a.gz": gzip.compress(b"0" * MIB) * 20_000}),
    "many files": lambda: build_zip({str(i): "" for i in range(1100)}),
    "a long directory": lambda: build_zip({f"{i:060000}": "" for i in range(20)}),
    "many rows": lambda: gzip.compress(b"id,y\n" + b"1,\n" * 2 * MIB, 1),
    "many columns": lambda: b"id,y" + b"," * 30_000 + b"\n1,0\n",
    "one wide row": lambda: b"id,y\n" + b"1,0\n" * 1000 + b"1," * 19_000 + b"\n",
    "one long line": lambda: b"id,y\n" + b"1," * 4 * MIB,
    "distant cells": lambda: build_workbook({"A1": "id", "XFD1048576": 1}),
    "one string in every cell": build_shared_string_bomb,
    "one long line after the head": lambda: b"id,y\n" + b"1,0\n" * 1000 + b"1," * 4 * MIB,
    "a sparse sheet that calamine would allocate": lambda: build_workbook({"A1": "id", "CL1000000": 1}),
    "a sparse sheet that fits in memory": lambda: build_workbook({"A1": "id", "I1000000": 1}),
    "a workbook's declared size": lambda: build_zip({"xl/workbook.xml": "x" * 999}).replace(
        struct.pack("<I", 999), struct.pack("<I", 3000 * MIB)
    ),
    "Parquet rows": lambda: build_parquet(pa.nulls(3_000_000, pa.int8())),
    "Parquet dictionary": lambda: build_parquet(
        build_repeated_string_array(), dictionary_pagesize_limit=2 * MIB, store_schema=False
    ),
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_score_rejects_oversized_file_as_too_large(name):
    with pytest.raises(InvalidSubmission) as caught:
        AnswerKey.from_file(b"id,y\n1,0\n2,1\n", "accuracy").score(OVERSIZED_FILES[name]())
    assert [problem.code for problem in caught.value.problems] == ["too_large"]


@pytest.mark.parametrize("method", COMPRESSION_METHODS)
def test_read_table_rejects_zip_member_larger_than_declared(method):
    content, size = (
        build_zip({"a.csv": b"a,b\n" + b"1,2\n" * 2 * MIB}, method),
        struct.pack("<I", 4 + 8 * MIB),
    )
    assert len(read_table(content)) == 2 * MIB
    with pytest.raises(InvalidFile, match="damaged"):
        read_table(content.replace(size, struct.pack("<I", 100)))


def test_read_table_rejects_unsupported_zip_compression():
    content = bytearray(build_zip({"a.csv": "a,b"}))
    content[content.rindex(b"PK\x01\x02") + 10] = 9
    with pytest.raises(InvalidFile, match="unusual compression"):
        read_table(bytes(content))


def test_read_table_rejects_zip_with_crc_mismatch():
    with pytest.raises(InvalidFile, match="damaged"):
        read_table(build_zip({"a.csv": "id,y\n1,0\n"}, zipfile.ZIP_STORED).replace(b"1,0", b"1,1"))


def corrupt_bytes(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randrange(len(data) + 1)
        replacement = rng.choice(
            [rng.choice(FUZZ_TOKENS)] * 3 + [rng.randbytes(1), b"", data[rng.randrange(len(data) + 1) :][:20]]
        )
        data[start : start + rng.choice([0, 1, len(replacement), len(replacement), 9])] = replacement
    return bytes(data[: rng.choice([None] * 9 + [rng.randrange(len(data) + 1)])])


@pytest.mark.parametrize("ids", ["1 2 3 4", "a1 007 c d"], ids=["integers", "text"])
@pytest.mark.parametrize("metric", ["accuracy", "auc", "log_loss", "rmsle", "map_at_3", "adjusted_rand"])
def test_score_returns_finite_score_or_problems_for_corrupt_file(metric, ids):
    labels = list("abca" if metric in ("log_loss", "map_at_3") else "0110")
    solution = pd.DataFrame({"id": ids.split(), "y": labels, "Usage": ["Public"] * 2 + ["Private"] * 2})
    key = AnswerKey.from_file(solution.to_csv(index=False).encode(), metric)
    text = key.build_sample_csv()
    frame = pd.read_csv(io.BytesIO(text), dtype={"id": str})
    text_files = [text, text.partition(b"\n")[2], frame.to_csv(sep=";", decimal=",", quoting=2).encode()]
    binary_files = [
        gzip.compress(text),
        *(build_zip({"a.csv": text}, method) for method in COMPRESSION_METHODS),
        text.decode().encode("utf-16"),
    ]
    rng = random.Random(f"{metric} {ids}")
    for _ in range(FUZZ_ROUNDS):
        content = corrupt_bytes(rng.choice(text_files * 5 + binary_files), rng)
        try:
            score = key.score(content)
        except InvalidSubmission as error:
            messages = [problem.message for problem in error.problems]
        else:
            messages = ["Scored."] * math.isfinite(score.public + score.private)
        assert messages, content
        assert all(message.isprintable() and len(message) < 700 for message in messages), content


def test_read_table_reads_or_rejects_corrupt_parquet():
    rng, content = random.Random(0), pd.DataFrame({"id": ["a", None]}).to_parquet()
    codes = set()
    for _ in range(FUZZ_ROUNDS // 25):
        position = rng.randrange(len(content))
        try:
            read_table(content[:position] + rng.choice([b"\0", b"\x16"]) + content[position + 1 :])
        except InvalidFile as error:
            codes.add(error.problems[0].code)
    assert "unreadable" in codes


def test_read_table_stops_parser_at_timeout(monkeypatch):
    monkeypatch.setattr(child_process, "TIMEOUT_SECONDS", 0)
    with pytest.raises(InvalidFile, match="more than 0 seconds"):
        read_table(build_workbook({"A1": "id"}))


def test_from_file_reads_or_rejects_corrupt_csv_and_workbook():
    rng, outcomes = random.Random(0), set()
    with zipfile.ZipFile(io.BytesIO(build_workbook({"A1": "id", "B1": "y", "A2": 1, "B2": "a"}))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    files = [
        corrupt_bytes(b"id,y,Group,Usage\n1,0,a,Public\n2,1,b,Private\n", rng) for _ in range(FUZZ_ROUNDS)
    ]
    for name in rng.choices(
        [name for name in parts if "sheet" in name or "book" in name], k=FUZZ_ROUNDS // 25
    ):
        files.append(build_zip(parts | {name: corrupt_bytes(parts[name], rng)}))
    for content in files:
        try:
            key = AnswerKey.from_file(content, rng.choice(["accuracy", "auc", "rmse", "log_loss"]))
        except InvalidFile:
            outcomes.add("rejected")
        else:
            assert math.isfinite(key.score(key.build_sample_csv()).public), content
            outcomes.add("read")
    assert outcomes == {"read", "rejected"}


def test_run_parser_does_not_blame_file_for_sigterm(tmp_path, monkeypatch):
    (tmp_path / "terminated_parser.py").write_text("import signal\ndef parse(*_): signal.raise_signal(15)")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(RuntimeError, match="status -15"):
        child_process.run_parser(importlib.import_module("terminated_parser").parse, b"", TableLimits())
