"""The input files. Each is generated from a fixed seed at its first use, and shared between the stacks."""

import random
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import openpyxl

from benchmarks.isolation.resources import MB
lazy from benchmarks.load.population import LABELS

WORKSHEET_NAME = "xl/worksheets/sheet1.xml"
# With this share of irregular rows, a workbook of a million rows has about 552 KB.
WORKBOOK_IRREGULAR_SHARE = 0.21
TABLE_FEATURE_COUNT = 60
TABLE_ROWS_PER_BLOCK = 10_000


@dataclass(frozen=True)
class InputFiles:
    """Files that are cached in `directory`. Each `size_mb` is multiplied by `scale`."""

    directory: Path
    scale: float

    def scale_count(self, full_count: int, minimum: int = 1) -> int:
        return max(minimum, round(full_count * self.scale))

    def get_file(self, name: str, generate_blocks: Callable[[], Iterable[bytes]]) -> Path:
        """Return the path of the file `name`. If it is new, write the blocks of `generate_blocks` to it."""
        if not (path := self.directory / name).exists():
            with (partial_path := path.with_suffix(".partial")).open("wb") as file:
                file.writelines(generate_blocks())
            partial_path.rename(path)
        return path

    def get_random_file(self, size_mb: int) -> Path:
        """Return a file of incompressible bytes."""
        rng, block_bytes = np.random.default_rng(size_mb), self.scale_count(MB)
        return self.get_file(f"{size_mb}-mb.bin", lambda: (rng.bytes(block_bytes) for _ in range(size_mb)))

    def get_workbook(self, row_count: int) -> Path:
        """Return a small workbook with many rows, whose ids repeat."""
        return self.get_file(f"{row_count}-rows.xlsx", lambda: [_build_workbook(row_count)])

    def get_labelled_table(self, size_mb: int) -> Path:
        """Return a CSV file of `TABLE_FEATURE_COUNT` numeric columns and the column `label`."""
        return self.get_file(f"{size_mb}-mb.csv", lambda: _generate_table(self.scale_count(size_mb * MB, MB)))

    def list_prediction_files(self, file_count: int, row_count: int) -> list[Path]:
        """Return files of random labels for `populate_course`."""
        lines = np.array([[f"{row},{label}\n".encode() for label in LABELS] for row in range(row_count)], "O")

        def get_predictions(seed: int) -> Path:
            def generate_blocks() -> list[bytes]:
                label_indexes = np.random.default_rng(seed).integers(len(LABELS), size=row_count)
                return [b"Id,Label\n", b"".join(lines[np.arange(row_count), label_indexes].tolist())]

            return self.get_file(f"predictions-{row_count}-{seed}.csv", generate_blocks)

        return [get_predictions(seed) for seed in range(file_count)]


def _build_workbook(row_count: int) -> bytes:
    """Put a worksheet of `row_count` rows into an empty workbook. openpyxl would be too slow to write it."""
    rng, template, workbook = random.Random(0), BytesIO(), BytesIO()
    openpyxl.Workbook().save(template)
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("Id", "Label"))
    row_ids = (rng.randrange(10) if rng.random() < WORKBOOK_IRREGULAR_SHARE else 0 for _ in range(row_count))
    rows = "".join(f"<row><c><v>{row_id}</v></c><c><v>1</v></c></row>" for row_id in row_ids)
    worksheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f"<sheetData><row>{header}</row>{rows}</sheetData></worksheet>"
    )
    with zipfile.ZipFile(template) as source, zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            target.writestr(name, worksheet if name == WORKSHEET_NAME else source.read(name))
    return workbook.getvalue()


def _generate_table(size_bytes: int) -> Iterator[bytes]:
    """Yield about `size_bytes` of CSV, by replacing each # in a fixed-width line with a random digit."""
    yield "".join(f"x{index}," for index in range(TABLE_FEATURE_COUNT)).encode() + b"label\n"
    rng = np.random.default_rng(0)
    line = np.frombuffer(b"0.####," * TABLE_FEATURE_COUNT + b"c#\n", np.uint8)
    is_digit, row_count = (line == ord("#")).astype(np.uint8), size_bytes // len(line)
    zero_line = np.where(is_digit, ord("0"), line).astype(np.uint8)
    for first_row in range(0, row_count, TABLE_ROWS_PER_BLOCK):
        shape = min(TABLE_ROWS_PER_BLOCK, row_count - first_row), len(line)
        yield (zero_line + is_digit * rng.integers(10, size=shape, dtype=np.uint8)).tobytes()
