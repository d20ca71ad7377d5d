"""One user sends heavy requests to a real server, while another student uploads and reads the leaderboard.

python -m benchmarks.isolation [--stack default|full] [--scale F] [SCENARIO ...]

It runs on Linux, and exits with status 1 if a scenario misses an aim or gets an unexpected response.
"""

import argparse
import multiprocessing
import os
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.isolation.inputs import InputFiles
from benchmarks.isolation.installation import STACKS, start_installation
from benchmarks.isolation.report import Report
from benchmarks.isolation.scenarios import SCENARIOS
lazy from benchmarks.isolation.harness import Harness


def run_stack(stack: str, scenario_names: list[str], inputs: InputFiles) -> None:
    """Run the named scenarios on `stack` and print their table. Exit with status 1 after any failure."""
    print(f"\n{stack} stack, scale {inputs.scale:g}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    with start_installation(stack) as installation:
        report = Report()
        report.print_header()
        harness = Harness(installation, inputs, report)
        for name in scenario_names:
            try:
                SCENARIOS[name](harness)
            except Exception as error:
                traceback.print_exc()
                report.failures.append(f"{name}: {error!r}")
    report.print_failures()
    raise SystemExit(bool(report.failures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=SCENARIOS, help="by default, all of them")
    parser.add_argument("--stack", choices=STACKS, help="by default, both")
    parser.add_argument("--scale", type=float, default=1, help="a factor for data sizes and durations")
    options = parser.parse_args()
    if not 0 < options.scale <= 1:
        parser.error(f"--scale must be above 0 and at most 1, not {options.scale:g}")
    scenario_names = [name for name in SCENARIOS if name in (options.scenarios or SCENARIOS)]
    exit_codes = []
    with TemporaryDirectory(prefix="heldout-inputs-") as cache_directory:
        inputs = InputFiles(Path(cache_directory), options.scale)
        for stack in [options.stack] if options.stack else STACKS:
            # Each stack needs its own process, because Django can be set up only once.
            process = multiprocessing.get_context("fork").Process(
                target=run_stack, args=(stack, scenario_names, inputs)
            )
            process.start()
            process.join()
            exit_codes.append(process.exitcode)
    raise SystemExit(any(exit_codes))


if __name__ == "__main__":
    main()
