"""Worker jobs that another app registers."""

from collections import defaultdict

from competition.common.hooks import hooks
from competition.models import Lane
from competition.tasks import drain_lane, run_sweep


def test_drain_lane_calls_registered_runner_until_it_has_no_job(db, monkeypatch):
    monkeypatch.setattr(hooks, "job_runners", defaultdict(list))
    queued_jobs = ["first", "second"]
    hooks.register_job_runner(Lane.BACKGROUND, lambda: bool(queued_jobs and queued_jobs.pop()))
    drain_lane(Lane.UPLOADS)
    assert len(queued_jobs) == 2
    drain_lane(Lane.BACKGROUND)
    assert queued_jobs == []


def test_run_sweep_calls_registered_job(db, monkeypatch):
    monkeypatch.setattr(hooks, "sweep_jobs", [])
    calls = []
    hooks.register_sweep_job(lambda: calls.append("swept"))
    run_sweep()
    assert calls == ["swept"]
