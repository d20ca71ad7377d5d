"""The compose file's commands as three nodes that share PostgreSQL, Redis and S3, and no directory."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
import requests

from tests.stack.compose import split_command
from tests.support import metric_plugin
from tests.support.api_journey import (
    assert_json,
    format_time_from_now,
    make_digits_task,
    open_competition,
    run_api_journey,
    submit_and_wait,
)
from tests.support.services import Postgres, Redis
from tests.support.site import Site, wait_until

PROGRAMS = {"heldout": [sys.executable, "-m", "heldout"], "python": [sys.executable]}
METRICS_TOKEN = "a-token-for-prometheus"


@dataclass
class Cluster:
    site: Site
    workers: list[Path]
    postgres: Postgres

    def read_logs(self):
        return [
            self.site.log.read_text(),
            *((worker_directory / "worker.log").read_text() for worker_directory in self.workers),
        ]


def resolve_command(command):
    name, *arguments = command
    return [*PROGRAMS[name], *arguments]


@contextmanager
def start_worker(directory, command, environment):
    directory.mkdir()
    environment = {**environment, "HELDOUT_DATA_DIR": str(directory / "data")}
    with (
        (directory / "worker.log").open("w") as log,
        subprocess.Popen(
            resolve_command(command), env=environment, cwd=directory, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield directory
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, compose, s3):
    directory = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        postgres = stack.enter_context(
            Postgres(directory, *split_command(compose["database"]["command"])[1:])
        )
        environment = {
            **compose["web"]["environment"],
            **s3.environment,
            "DATABASE_URL": postgres.url,
            "REDIS_URL": stack.enter_context(Redis(directory)).url,
            "PYTHONPATH": str(metric_plugin.install_plugin(directory / "plugins")),
            "HELDOUT_LOG_LEVEL": "info",
            "HELDOUT_SECRET_KEY": "a secret key that every machine of the cluster shares",
            "HELDOUT_METRICS_TOKEN": METRICS_TOKEN,
            "HELDOUT_WEB_PROCESSES": "1",
            "HELDOUT_SCORING_PROCESSES": "1",
        }
        name, subcommand, *options = compose["web"]["command"]
        assert (name, subcommand) == ("heldout", "serve")
        site = stack.enter_context(Site(directory / "web", *options, "--host", "127.0.0.1", **environment))
        command = compose["worker"]["command"]
        workers = [
            stack.enter_context(start_worker(directory / "first", command, site.environment)),
            stack.enter_context(
                start_worker(directory / "second", [*command, "--lane=uploads"], site.environment)
            ),
        ]
        wait_until(
            lambda: requests.get(f"{site.url}/healthz").json()["live_workers"] == 5, timeout_seconds=180
        )
        yield Cluster(site, workers, postgres)


@pytest.fixture(scope="module")
def fragile_competition(cluster):
    """A student's API session, and the slug of a competition with the metric `fragile`."""
    course, instructor, (student,) = open_competition(cluster.site, make_digits_task())
    return student, metric_plugin.open_fragile_competition(instructor, course, format_time_from_now(days=1))


def test_cluster_runs_competition_with_every_file_in_bucket(cluster, s3):
    run_api_journey(cluster.site, make_digits_task())
    assert "<Key>submissions/" in requests.get(f"{s3.url}/{s3.BUCKET}").text
    assert list(cluster.site.directory.parent.glob("*/data/files")) == []


def test_compose_health_checks_pass(cluster, compose):
    for service in ("web", "worker"):
        _, *command = compose[service]["healthcheck"]["test"]
        command = [argument.replace(":8000", f":{cluster.site.port}") for argument in command]
        subprocess.run(resolve_command(command), env=cluster.site.environment, check=True)
    response = requests.get(
        f"{cluster.site.url}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}
    )
    assert {'heldout_live_workers{lane="uploads"} 2.0', "heldout_redis_up 1.0"} <= set(
        response.text.split("\n")
    )


def test_two_workers_share_queue_and_score_each_submission_once(cluster):
    course, instructor, students = open_competition(cluster.site, make_digits_task(), students=4)
    slug = metric_plugin.open_fragile_competition(instructor, course, format_time_from_now(days=1))
    route, slow_file = (
        f"competitions/{slug}/submissions/",
        {"file": metric_plugin.make_constant_predictions(metric_plugin.RUNS_SLOWLY)},
    )
    submission_ids = [assert_json(student.post(route, files=slow_file), 201)["id"] for student in students]
    with psycopg.connect(cluster.postgres.url) as database:
        query = "SELECT id FROM competition_evaluation WHERE submission_id = ANY(%s)"
        evaluations = {row for (row,) in database.execute(query, [submission_ids])}

    def list_scored_ids_by_worker():
        found = [re.findall(r"Evaluation (\d+) is scored", log) for log in cluster.read_logs()[1:]]
        return [[number for number in map(int, worker_ids) if number in evaluations] for worker_ids in found]

    wait_until(lambda: sum(map(len, list_scored_ids_by_worker())) >= len(submission_ids))
    first, second = list_scored_ids_by_worker()
    assert sorted(first + second) == sorted(evaluations)
    assert first != [] != second


def test_logs_are_json_without_tokens_links_or_labels(cluster, fragile_competition):
    student, slug = fragile_competition
    (link,) = cluster.site.create_sign_in_links("student2@example.edu")
    path = link.partition(":8000")[2]
    requests.post(cluster.site.url + path)  # It lacks a CSRF token, which Django logs with the path.
    assert_json(
        student.post(
            f"competitions/{slug}/submissions/",
            files={"file": metric_plugin.make_constant_predictions(metric_plugin.RAISES_ERROR)},
        ),
        201,
    )
    assert submit_and_wait(student, slug, metric_plugin.make_constant_predictions(1))["status"] == "scored"
    wait_until(lambda: "MetricFailed" in "".join(cluster.read_logs()))

    lines = [json.loads(line) for line in "".join(cluster.read_logs()).splitlines() if line.startswith("{")]
    assert any(line.get("route", "") == "/api/v1/competitions/<slug:slug>/submissions/" for line in lines)
    assert any(line["logger"] == "django.security.csrf" for line in lines)
    for secret in (student.token, path.split("/")[-2], METRICS_TOKEN, metric_plugin.SECRET_LABEL):
        assert secret not in "".join(cluster.read_logs())


def test_site_serves_as_http_proxy_for_kaggle_client(cluster, fragile_competition):
    student, slug = fragile_competition
    response = student.post(
        "http://localhost/api/v1/competitions.CompetitionApiService/ListCompetitions",
        json={},
        proxies={"http": cluster.site.url},
    )
    assert slug in response.text
