"""The CPU time of splitting a large labelled table, and of running the data checks on its files.

python -m benchmarks.data_checks
"""

import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd

from mlcore import AnswerKey
from mlcore.review import review
from mlcore.splits import make_competition

ROW_COUNT = 500_000


@contextmanager
def print_cpu_time(step: str) -> Iterator[None]:
    """Print the CPU time of the block, labelled `step`."""
    started_at = time.process_time()
    yield
    print(f"{step}: {time.process_time() - started_at:.1f} CPU s")


def make_table() -> bytes:
    """Return a CSV file of 12 numeric features, 6 categorical ones and a binary target `y`."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROW_COUNT, 12)).round(5)).add_prefix("x")
    for index in range(6):
        table[f"c{index}"] = rng.choice(["alpha", "beta", "gamma", "delta"], ROW_COUNT)
    return (
        table.assign(y=(table.x0 + rng.normal(size=ROW_COUNT) > 0).astype(int)).to_csv(index=False).encode()
    )


def main() -> None:
    table = make_table()
    with print_cpu_time(f"split {ROW_COUNT:,} rows, {len(table) / 1e6:.0f} MB"):
        files = make_competition(table, target="y", metric="accuracy")
    key = AnswerKey.from_file(files.solution, "accuracy")
    split_files = {"train.csv": files.train, "test.csv": files.test}
    for data_files in (split_files, split_files | {"table.csv": table}):
        with print_cpu_time(f"review {', '.join(data_files)}"):
            findings = review(
                key, {name: partial(io.BytesIO, content) for name, content in data_files.items()}
            )
        print("  errors:", [finding.code for finding in findings if finding.level == "error"])


if __name__ == "__main__":
    main()
