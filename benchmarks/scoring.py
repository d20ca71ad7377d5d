"""Scoring speed and memory, compared with a reference script that uses pandas and scikit-learn.

python -m benchmarks.scoring [clean] [untidy] [scale] [command]
"""

import gzip
import inspect
import io
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.support import run_selected_parts
from mlcore import AnswerKey

ROW_COUNTS = (2_000, 100_000, 1_000_000)
METRICS = ("accuracy", "auc", "log_loss", "rmse")
CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


def score_with_pandas(solution_path: str, submission_path: str, metric: str) -> list[float]:
    """Return the public and private scores. Its source also runs as a script, so it has its own imports."""
    import pandas as pd
    from sklearn import metrics

    function = {
        "accuracy": metrics.accuracy_score,
        "auc": metrics.roc_auc_score,
        "log_loss": metrics.log_loss,
        "rmse": metrics.root_mean_squared_error,
    }[metric]
    solution, submission = pd.read_csv(solution_path), pd.read_csv(submission_path)
    merged = solution.rename(columns={"target": "truth"}).merge(submission, on="id")
    predicted = list(submission.columns[1:]) if metric == "log_loss" else "target"
    splits = (merged[merged["Usage"] == usage] for usage in ("Public", "Private"))
    return [function(rows["truth"], rows[predicted]) for rows in splits]


def make_tables(row_count: int, metric: str, id_kind: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return an answer key and predictions for it. `id_kind` is "integer", "text" or "hours"."""
    rng = np.random.default_rng(row_count)
    ids = pd.Series(np.arange(row_count) + 1000)
    if id_kind == "text":
        ids = ids.map(lambda number: f"img_{number * 0x9E3779B97F4B % 2**48:012x}")
    elif id_kind == "hours":
        ids = pd.Series(pd.date_range("1950-01-01", periods=row_count, freq="h")).astype(str)
    if metric == "rmse":
        truth = rng.normal(100, 20, row_count).round(2)
        predictions = {"target": truth + rng.normal(0, 5, row_count)}
    elif metric == "auc":
        truth = rng.integers(0, 2, row_count)
        predictions = {"target": 1 / (1 + np.exp(rng.normal(0.5, 1, row_count) - truth))}
    else:
        truth = pd.Categorical.from_codes(rng.integers(0, 10, row_count), CLASSES)
        if metric == "accuracy":
            predictions = {
                "target": truth.take(np.where(rng.random(row_count) < 0.8, np.arange(row_count), 0))
            }
        else:
            predictions = dict(zip(CLASSES, rng.dirichlet(np.ones(10), row_count).T, strict=True))
    usage = pd.Categorical.from_codes((rng.random(row_count) > 0.3).astype(int), ["Public", "Private"])
    return pd.DataFrame({"id": ids, "target": truth, "Usage": usage}), pd.DataFrame(
        {"id": ids, **predictions}
    )


def write_csv(frame: pd.DataFrame, path: Path) -> str:
    """Write `frame` as `to_csv` would, but faster, and return `path` as a string."""
    with path.open("wb") as file:
        file.write(",".join(frame.columns).encode() + b"\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file, options)
    return str(path)


def shuffle_rows(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sample(frac=1, random_state=0)


def measure_median_seconds(function: Callable[[], object]) -> float:
    """Return the median time of `function` over as many runs as fit in 1.5 seconds, from 3 to 41."""
    durations: list[float] = []
    while len(durations) < 3 or (len(durations) < 41 and sum(durations) < 1.5):
        started_at = time.perf_counter()
        function()
        durations.append(time.perf_counter() - started_at)
    return statistics.median(durations)


def check_agreement(key: AnswerKey, submission: str, expected: list[float]) -> None:
    """Assert that the public and private scores of `submission` are within 1e-9 of `expected`."""
    score = key.score(submission)
    np.testing.assert_allclose([score.public, score.private], expected, rtol=0, atol=1e-9)


def measure_clean_files(directory: Path) -> None:
    """Print the speed-up on well-formed CSV files, and its geometric mean."""
    ratios = []
    for row_count, metric, id_kind in itertools.product(ROW_COUNTS, METRICS, ("integer", "text")):
        truth, predictions = make_tables(row_count, metric, id_kind)
        solution = write_csv(truth, directory / "solution.csv")
        key = AnswerKey.from_file(solution, metric)
        for order, frame in (("ordered", predictions), ("shuffled", shuffle_rows(predictions))):
            submission = write_csv(frame, directory / "submission.csv")
            script = partial(score_with_pandas, solution, submission, metric)
            check_agreement(key, submission, script())
            script_seconds, heldout_seconds = (
                measure_median_seconds(script),
                measure_median_seconds(partial(key.score, submission)),
            )
            ratios.append(script_seconds / heldout_seconds)
            case = f"{row_count:>9,} {metric:9} {id_kind:8} {order:9}"
            times = f"script {script_seconds * 1000:7.1f} ms  Heldout {heldout_seconds * 1000:7.2f} ms"
            print(f"{case} {times}  {ratios[-1]:5.1f}x", flush=True)
    print(f"Geometric mean {statistics.geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x")


def make_irregular_files(frame: pd.DataFrame, metric: str, id_kind: str) -> dict[str, bytes]:
    """Return `frame` in each supported irregular format, by the format's description."""
    csv_text = frame.to_csv(index=False)
    header, *lines = csv_text.splitlines(keepends=True)
    # An irregular line costs most at the end, after everything before it has been parsed.
    leading_text, last_line = csv_text.removesuffix(lines[-1]), lines[-1]
    contents = {
        "semicolons, BOM, CRLF": frame.to_csv(
            index=False, sep=";", decimal=",", lineterminator="\r\n"
        ).encode("utf-8-sig"),
        "UTF-16, tabs": frame.to_csv(index=False, sep="\t").encode("utf-16"),
        "quotes, index, capitals": frame.rename(columns=str.upper).to_csv(quoting=1).encode(),
        "title, spaces, empty cells": (
            "Run 3\n\n" + csv_text.replace(",", " , ").replace("\n", ",,\n")
        ).encode(),
        "a line of spaces": f"{csv_text}  \n".encode(),
        "a comma too many": f"{leading_text}{last_line.rstrip()},\n".encode(),
        "the header again": f"{leading_text}{header}{last_line}".encode(),
        "a header for each batch": "".join(
            header * (index % 64 == 0) + line for index, line in enumerate(lines)
        ).encode(),
        "spaces before quotes": frame.to_csv(index=False, quoting=1).replace(",", ", ").encode(),
        "gzip": gzip.compress(csv_text.encode(), 6),
        "Parquet": frame.to_parquet(),
    }
    if id_kind == "integer":
        contents["ids as floats"] = frame.astype({"id": float}).to_csv(index=False).encode()
    if metric != "log_loss":
        contents["no header"] = csv_text.removeprefix(header).encode()
    frame.to_csv(archive := io.BytesIO(), index=False, compression={"method": "zip", "archive_name": "a.csv"})
    contents["zip"] = archive.getvalue()
    if id_kind == "hours":
        frame = frame.assign(id=pd.to_datetime(frame["id"]))
    for engine in ("xlsxwriter", "openpyxl"):
        frame.to_excel(workbook := io.BytesIO(), index=False, engine=engine)
        contents[f"xlsx, by {engine}"] = workbook.getvalue()
    return contents


def measure_irregular_files(directory: Path) -> None:
    """Compare Heldout on each irregular file with the script on the clean one, both with ordered rows."""
    # The script is fastest on RMSE, so that metric also runs with other ids and on the largest files.
    cases = [
        *itertools.product(ROW_COUNTS[:2], METRICS[:3], ["integer"]),
        *itertools.product(ROW_COUNTS, ["rmse"], ["integer", "text", "hours"]),
    ]
    for row_count, metric, id_kind in cases:
        truth, frame = make_tables(row_count, metric, id_kind)
        solution = write_csv(truth, directory / "solution.csv")
        script = partial(score_with_pandas, solution, write_csv(frame, directory / "submission.csv"), metric)
        key, expected = AnswerKey.from_file(solution, metric), script()
        contents = make_irregular_files(frame, metric, id_kind)
        script_seconds = measure_median_seconds(script)
        for description, content in contents.items():
            (path := directory / "untidy").write_bytes(content)
            check_agreement(key, str(path), expected)
            heldout_seconds = measure_median_seconds(partial(key.score, path))
            case = f"{row_count:>9,} {metric:9} {id_kind:8} {description:27}"
            print(
                f"{case} {heldout_seconds * 1000:7.1f} ms  {script_seconds / heldout_seconds:5.1f}x",
                flush=True,
            )


MEASURED_PROGRAM = """
import json, re, sys, time
from mlcore import AnswerKey
start = time.perf_counter()
key = AnswerKey.from_file(sys.argv[1], sys.argv[3])
loaded = time.perf_counter()
key.score(sys.argv[2])
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print(json.dumps([loaded - start, time.perf_counter() - loaded, peak]))
"""


def measure_large_files(directory: Path) -> None:
    """Print the time and peak memory (Linux only) of a new process that loads a key and scores a file."""
    for metric, id_kind, row_count in itertools.product(
        ("accuracy", "auc", "rmse"), ("integer", "text"), (10**6, 10**7)
    ):
        truth, predictions = make_tables(row_count, metric, id_kind)
        paths = (
            write_csv(truth, directory / "solution.csv"),
            write_csv(shuffle_rows(predictions), directory / "submission.csv"),
        )
        del truth, predictions
        output = subprocess.check_output([sys.executable, "-c", MEASURED_PROGRAM, *paths, metric])
        load_seconds, score_seconds, peak_bytes = json.loads(output)
        case = f"{row_count:>10,} {metric:9} {id_kind:8}"
        print(
            f"{case} key {load_seconds:5.2f} s  score {score_seconds:5.2f} s  peak {peak_bytes / 1e9:.2f} GB",
            flush=True,
        )


def measure_command(directory: Path) -> None:
    """Compare `heldout score` with the script, each as a whole process."""
    truth, predictions = make_tables(ROW_COUNTS[0], "accuracy", "integer")
    paths = write_csv(truth, directory / "solution.csv"), write_csv(predictions, directory / "submission.csv")
    script = f"import sys\n{inspect.getsource(score_with_pandas)}\nprint(score_with_pandas(*sys.argv[1:]))"
    script_seconds, heldout_seconds = (
        measure_median_seconds(partial(subprocess.check_output, [sys.executable, *arguments]))
        for arguments in (
            ["-c", script, *paths, "accuracy"],
            ["-m", "heldout", "score", *paths, "--metric=accuracy"],
        )
    )
    times = f"script {script_seconds:.2f} s, heldout score {heldout_seconds:.2f} s"
    print(f"Whole process: {times}, {script_seconds / heldout_seconds:.1f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        parts = {
            "clean": measure_clean_files,
            "untidy": measure_irregular_files,
            "scale": measure_large_files,
            "command": measure_command,
        }
        run_selected_parts({name: partial(part, Path(temporary_directory)) for name, part in parts.items()})
