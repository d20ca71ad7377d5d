"""The rates of copy detection in simulated classes. It needs the datasets in HELDOUT_REAL_DATA.

python -m benchmarks.copy_detection [CACHE_DIRECTORY]

Trained predictions are kept in CACHE_DIRECTORY, if it is given.
"""

import pickle
import sys
from collections import Counter
from pathlib import Path

from benchmarks.simulation.classes import RANDOM_EDITS, ClassSimulator, add_noise, blend_rows
from benchmarks.simulation.model_pool import ModelPool, train_pool

# The detector was tuned on pools of seed 1 and class seeds under 1,000, without cifar and robot surface.
POOL_SEED = 2027
POOL_SIZE = 150
FIRST_CLASS_SEED = 5000
TASKS = [
    ("digits", "accuracy"),
    ("robot terrain", "accuracy"),
    ("titanic", "accuracy"),
    ("cifar", "accuracy"),
    ("robot surface", "accuracy"),
    ("digits", "log_loss"),
    ("titanic", "auc"),
    ("house prices", "rmse"),
]
# The number of classes for each task, by the number of teams.
CLASS_COUNTS = {8: 300, 15: 300, 60: 40}


def load_pool(dataset_name: str, cache_directory: Path | None) -> ModelPool:
    """Return the trained models of `dataset_name`, from `cache_directory` if they are saved there."""
    if cache_directory is None:
        return train_pool(dataset_name, POOL_SEED, POOL_SIZE)
    path = cache_directory / f"{dataset_name}-{POOL_SEED}-{POOL_SIZE}.pickle"
    if not path.exists():
        path.write_bytes(pickle.dumps(load_pool(dataset_name, None)))
    return pickle.loads(path.read_bytes())


def format_detection_rate(counts: Counter[str], group: str = "all") -> str:
    """Format the share of the planted copies in `group` that were detected."""
    return f"{counts[f'caught {group}'] / counts[f'planted {group}']:.1%}"


def format_false_flag_rate(counts: Counter[str], name: str = "false") -> str:
    """Format the counter `name` as a share of the honest teams."""
    return f"{counts[name] / counts['honest']:.2%}"


def print_rates(title: str, counts: Counter[str], with_stock: Counter[str]) -> None:
    """Print a table row. `with_stock` has the counts when staff have submitted the stock models."""
    cells = [format_detection_rate(counts, group) for group in ("all", *RANDOM_EDITS, "leader")]
    cells += [format_false_flag_rate(counts), format_false_flag_rate(counts, "identical")]
    cells += [
        format_detection_rate(with_stock),
        format_false_flag_rate(with_stock),
        format_false_flag_rate(with_stock, "identical"),
    ]
    print(f"| {title} |", " | ".join(cells), "|", flush=True)


def main(cache_directory: Path | None) -> None:
    pools = {name: load_pool(name, cache_directory) for name in dict(TASKS)}
    print("| teams | task | caught |", " | ".join(RANDOM_EDITS), "| leader | false | identical |", end="")
    print(" with stock models submitted: caught | false | identical |")
    for team_count, class_count in CLASS_COUNTS.items():
        seeds = range(FIRST_CLASS_SEED, FIRST_CLASS_SEED + class_count)
        totals: list[Counter[str]] = [Counter(), Counter()]
        for name, metric in TASKS:
            simulators = (
                ClassSimulator(pools[name], metric, staff_submit_stock=flag) for flag in (False, True)
            )
            counts = [simulator.count_flags(team_count, RANDOM_EDITS, seeds) for simulator in simulators]
            print_rates(f"{team_count} | {name}, `{metric}`", *counts)
            totals = [total + count for total, count in zip(totals, counts, strict=True)]
        print_rates(f"{team_count} | all", *totals)
    print("Other disguises, in classes of 15.")
    seeds = range(FIRST_CLASS_SEED, FIRST_CLASS_SEED + 100)
    for name, metric in TASKS:
        simulator = ClassSimulator(pools[name], metric)
        for disguise in (blend_rows, add_noise)[: 1 + simulator.key.schema.expects_numbers]:
            caught = format_detection_rate(simulator.count_flags(15, {"": disguise}, seeds))
            print(f"| {name}, `{metric}` | {disguise.__name__} | {caught} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
