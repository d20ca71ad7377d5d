"""The short form of `benchmarks.faults`: leases are shorter, and no recovery separates the faults."""

import pytest

from tests.faults.audit import audit_submissions
from tests.faults.environment import start_fault_environment
from tests.faults.faults import (
    COMMON_FAULTS,
    FULL_STACK_FAULTS,
    duplicate_messages,
    kill_workers_during_scoring,
)
from tests.faults.jobs import audit_job_remains
from tests.faults.traffic import SubmissionTraffic
from tests.support.site import wait_until


@pytest.mark.parametrize(
    ("full_stack", "faults"),
    [
        pytest.param(False, COMMON_FAULTS, id="default"),
        pytest.param(
            True, [duplicate_messages, kill_workers_during_scoring, *FULL_STACK_FAULTS], id="full stack"
        ),
    ],
)
def test_faults_lose_no_acknowledged_submission_and_charge_none_twice(tmp_path, full_stack, faults):
    with start_fault_environment(tmp_path, full_stack=full_stack, lease_seconds=4) as environment:
        traffic = SubmissionTraffic(environment.site, student_count=80)
        wait_until(environment.is_idle)
        for inject_fault in faults:
            with traffic.run_senders(min_count=60):
                inject_fault(environment, traffic)
        wait_until(environment.is_idle, timeout_seconds=180, description="recovery")
        statuses = audit_submissions(environment, traffic)
        audit_job_remains(environment)
    assert statuses["failed"] == 0
    assert traffic.response_counts[429] > 0
    assert traffic.response_counts[500] == 0
