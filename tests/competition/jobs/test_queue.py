"""The order in which workers claim jobs, and what happens when one dies."""

import pytest
from django.utils import timezone

from competition.jobs.queue import (
    MAX_COMPUTATION_ATTEMPTS,
    build_job,
    claim_next_job,
    finish_job,
    requeue_expired_jobs,
    take_over_job,
)
from competition.models import Job

pytestmark = pytest.mark.both_databases


def queue_job(classroom, user, title, **fields):
    job = build_job(user, classroom.get_viewer(user), title=title, **fields)
    job.save()
    return job


def run_in_order():
    titles = []
    while job := claim_next_job():
        titles.append(job.title)
        finish_job(job, "null")
    return titles


def expire_leases():
    Job.objects.exclude(lease_until=None).update(lease_until=timezone.now())
    requeue_expired_jobs()


def test_claim_next_job_alternates_between_owners(classroom):
    for name, count in {"a": 3, "b": 3, "c": 1}.items():
        student = classroom.add_student()
        for number in range(count):
            queue_job(classroom, student, f"{name}{number}")
    assert run_in_order() == ["a0", "b0", "c0", "a1", "b1", "a2", "b2"]


def test_claim_next_job_gives_one_team_only_one_worker(classroom):
    _, members = classroom.add_team("Pair", size=2)
    for member in members:
        queue_job(classroom, member, "team")
    assert claim_next_job().title == "team"
    assert claim_next_job() is None
    queue_job(classroom, classroom.add_student(), "other")
    assert claim_next_job().title == "other"


def test_claim_next_job_gives_user_with_two_teams_only_one_worker(classroom):
    student = classroom.add_student()
    for owner in ("team 1", "team 2"):
        Job.objects.create(owner=owner, user=student, timeout_seconds=1)
    assert [bool(claim_next_job()), bool(claim_next_job())] == [True, False]


def test_claim_next_job_runs_second_job_despite_stream_of_newcomers(classroom):
    student = classroom.add_student()
    for title in ("first", "second"):
        queue_job(classroom, student, title)
    titles = []
    for _ in range(3):
        queue_job(classroom, classroom.add_student(), "newcomer")
        titles.append((job := claim_next_job()).title)
        finish_job(job, "null")
    assert titles == ["first", "newcomer", "second"]


def test_take_over_job_frees_shared_job_from_another_owners_backlog(classroom):
    busy_student, other_student = classroom.add_student(), classroom.add_student()
    *_, shared_job = [queue_job(classroom, busy_student, title) for title in ("first", "second", "shared")]
    take_over_job(shared_job, classroom.get_viewer(other_student))
    assert [claim_next_job().title, claim_next_job().title] == ["first", "shared"]


@pytest.mark.parametrize(("key", "attempt_count"), [("", 1), ("computation", MAX_COMPUTATION_ATTEMPTS)])
def test_requeue_expired_jobs_retries_only_computations(classroom, key, attempt_count):
    queue_job(classroom, classroom.instructor, "job", key=key)
    attempts = []
    while job := claim_next_job():
        attempts.append(job)
        expire_leases()
    finish_job(attempts[0], '"too late"')
    job = Job.objects.get(title="job")
    assert (len(attempts), job.error["code"], job.result) == (attempt_count, "interrupted", "")
