"""Inject faults into a site under load, time each recovery, and audit the submissions.

python -m benchmarks.faults [--only default|full-stack]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import print_table_row
from tests.faults.audit import audit_submissions
from tests.faults.environment import FaultEnvironment, start_fault_environment
from tests.faults.faults import COMMON_FAULTS, FULL_STACK_FAULTS
from tests.faults.jobs import audit_job_remains
from tests.faults.traffic import SubmissionTraffic
from tests.support.site import wait_until

MODES = ("default", "full-stack")
STUDENT_COUNT = 300
SUBMISSIONS_PER_FAULT = 200
MAX_RECOVERY_SECONDS = 60

type Fault = Callable[[FaultEnvironment, SubmissionTraffic], None]


def measure_recovery(environment: FaultEnvironment, traffic: SubmissionTraffic, inject_fault: Fault) -> float:
    """Print a table row, and return the seconds from the end of the fault to an empty queue."""
    traffic.reset_statistics()
    with traffic.run_senders(SUBMISSIONS_PER_FAULT):
        inject_fault(environment, traffic)
        ended_at = time.monotonic()
    wait_until(environment.is_idle, 10 * MAX_RECOVERY_SECONDS, "recovery")
    seconds = time.monotonic() - ended_at
    responses = ", ".join(f"{count} × {status}" for status, count in traffic.response_counts.most_common())
    name = inject_fault.__name__.replace("_", " ")
    print_table_row(name, responses, f"{traffic.max_response_seconds:.1f} s", f"{seconds:.0f} s")
    return seconds


def run_faults(mode: str) -> float:
    """Inject every fault of `mode` and audit the result. Return the longest recovery, in seconds."""
    is_full_stack = mode == "full-stack"
    with (
        TemporaryDirectory(prefix="heldout-faults-") as directory,
        start_fault_environment(Path(directory), full_stack=is_full_stack) as environment,
    ):
        traffic = SubmissionTraffic(environment.site, STUDENT_COUNT)
        wait_until(environment.is_idle)
        print(f"\n{mode}\n\n| fault | responses | slowest response | recovery |\n|---|---|---|---|")
        faults = [*COMMON_FAULTS, *FULL_STACK_FAULTS] if is_full_stack else COMMON_FAULTS
        recovery_seconds = [measure_recovery(environment, traffic, fault) for fault in faults]
        statuses = audit_submissions(environment, traffic)
        audit_job_remains(environment)
        [(retry_count,)] = environment.run_query(
            "SELECT COUNT(*) FROM competition_evaluation WHERE attempt > 1"
        )
    outcomes = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    print(f"\nThe audit passed: {statuses.total():,} submissions, {outcomes}. {retry_count} were retried.")
    return max(recovery_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MODES)
    mode = parser.parse_args().only
    if max(map(run_faults, [mode] if mode else MODES)) > MAX_RECOVERY_SECONDS:
        raise SystemExit(f"A recovery took over {MAX_RECOVERY_SECONDS} seconds.")


if __name__ == "__main__":
    main()
