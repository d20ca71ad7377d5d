"""The scores and times of `heldout baseline`, with default settings, on real datasets.

    HELDOUT_REAL_DATA=... python -m benchmarks.baselines [--times 10] [--models lda,cnn] [--data digits]

Each run is a whole process: start-up, reading, search, training and writing. Scores are over all test rows.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlcore import AnswerKey
from mlcore.baselines import MODELS


@dataclass(frozen=True)
class BenchmarkDataset:
    """A dataset in HELDOUT_REAL_DATA."""

    file_names: dict[str, str]
    """By the option of `heldout baseline` that takes the file."""
    required_scores: dict[str, float] = field(default_factory=dict)
    """By model name."""
    target_column: str = ""
    metric: str = "accuracy"


class TrainingRun(NamedTuple):
    """The times and the report of one `heldout baseline` process."""

    wall_seconds: float
    cpu_seconds: float
    report: dict[str, Any]


ARRAY_FILES = {"train": "X_train.npy", "labels": "y_train.csv", "test": "X_test.npy"}
TABLE_FILES = {"train": "train.csv", "test": "test.csv"}
DATASETS = {
    "robot-terrain": BenchmarkDataset(
        ARRAY_FILES | {"groups": "groups.csv"}, {"lda": 0.74, "knn": 0.74, "linear": 0.74, "cnn": 0.77}
    ),
    "digits": BenchmarkDataset(ARRAY_FILES, {"lda": 0.94, "knn": 0.94, "linear": 0.94, "cnn": 0.98}),
    "cifar": BenchmarkDataset(
        {"train": "train.zip", "labels": "y_train.csv", "test": "test.zip"},
        {"lda": 0.40, "knn": 0.32, "linear": 0.40, "cnn": 0.57},
    ),
    "titanic": BenchmarkDataset(TABLE_FILES, target_column="Survived"),
    "house-prices": BenchmarkDataset(TABLE_FILES, {"linear": 0.135}, "SalePrice", "rmsle"),
}


def repeat_samples(source: Path, output_directory: Path, repeat_count: int) -> Path:
    """Write a copy of `source` with every sample `repeat_count` times under new ids, and return its path."""
    output_path = output_directory / source.name
    if source.suffix == ".npy":
        np.save(output_path, np.concatenate([np.load(source)] * repeat_count))
    elif source.suffix == ".zip":
        with zipfile.ZipFile(source) as original, zipfile.ZipFile(output_path, "w") as copy:
            for name in original.namelist():
                for index in range(repeat_count):
                    copy.writestr(f"{index}-{Path(name).name}", original.read(name))
    else:
        table = pd.read_csv(source)
        id_column, ids = table.columns[0], table.iloc[:, 0]
        id_series = (
            ids + index * len(ids) if ids.dtype.kind == "i" else f"{index}-" + ids
            for index in range(repeat_count)
        )
        copies = (table.assign(**{id_column: new_ids}) for new_ids in id_series)
        pd.concat(copies).to_csv(output_path, index=False)
    return output_path


def get_children_cpu_seconds() -> float:
    """Return the CPU time of all child processes that have exited."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def train_model(
    model: str, dataset: BenchmarkDataset, paths: dict[str, Path], output_directory: Path
) -> TrainingRun | None:
    """Run `heldout baseline`, which writes out.csv. Return None if `model` is unsuitable for `dataset`."""
    report_path = output_directory / "report.json"
    options = paths | {
        "metric": dataset.metric,
        "output": output_directory / "out.csv",
        "report": report_path,
    }
    options |= {"target": dataset.target_column} if dataset.target_column else {}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "heldout", "baseline", model, *arguments]
    started_at, cpu_seconds_before = time.perf_counter(), get_children_cpu_seconds()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    wall_seconds = time.perf_counter() - started_at
    # The message for an unsuitable model suggests another one.
    if result.returncode and "Try " in result.stderr and "Traceback" not in result.stderr:
        return None
    if result.returncode:
        sys.exit(result.stderr)
    cpu_seconds = get_children_cpu_seconds() - cpu_seconds_before
    return TrainingRun(wall_seconds, cpu_seconds, json.loads(report_path.read_text()))


def measure_dataset(name: str, models: list[str], repeat_count: int, output_directory: Path) -> bool:
    """Print a line for each of `models`, and return whether all of them reach their required scores."""
    dataset, input_directory = DATASETS[name], Path(os.environ["HELDOUT_REAL_DATA"]) / name
    paths = {option: input_directory / file_name for option, file_name in dataset.file_names.items()}
    if repeat_count > 1:
        for option in paths.keys() - {"test"}:
            paths[option] = repeat_samples(paths[option], output_directory, repeat_count)
    solution = pd.read_csv(input_directory / "solution.csv").drop(columns="Usage")
    key = AnswerKey.from_file(solution.to_csv(index=False).encode(), metric=dataset.metric)
    are_all_met = True
    for model in models:
        if (run := train_model(model, dataset, paths, output_directory)) is None:
            continue
        line = f"{name:14} {model:9} {run.wall_seconds:6.1f} s {run.cpu_seconds:6.1f} s CPU"
        # Repeated samples leak into validation, so their scores are not reported.
        if repeat_count == 1:
            score, required = (
                key.score(output_directory / "out.csv").public,
                dataset.required_scores.get(model),
            )
            is_met = required is None or (
                score >= required if key.metric.higher_is_better else score <= required
            )
            are_all_met &= is_met
            verdict = "" if required is None else f"{'meets' if is_met else 'MISSES'} {required}"
            line += f"  test {score:.3f}  validation {run.report['validation_score']:.3f}"
            line += f"  {verdict:12} {run.report['description']}"
        print(line, flush=True)
    return are_all_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", default=",".join(DATASETS))
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument(
        "--times", type=int, default=1, help="repeat the training rows, and report only times"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as output_directory:
        results = [
            measure_dataset(name, options.models.split(","), options.times, Path(output_directory))
            for name in options.data.split(",")
        ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
