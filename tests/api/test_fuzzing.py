"""Schemathesis against every route of a live server: no 500, and no response that violates the schema."""

import json
import os
import subprocess
import sys
from pathlib import Path

import tomli_w

from tests.support.api_journey import (
    assert_json,
    format_time_from_now,
    make_digits_task,
    open_competition,
    submit_and_wait,
)
from tests.support.site import SINGLE_PROCESS, Site

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EXAMPLE_COUNT = os.environ.get("HELDOUT_FUZZ_EXAMPLES", "8")


def create_fixtures(site):
    """Create one object of each kind. Return the API clients, and path parameters that refer to them."""
    task = make_digits_task()
    slug, instructor, (student,) = open_competition(site, task, daily_limit=1000)
    route, predictions = f"competitions/{slug}/", {"file": task.make_predictions_csv()}

    def create_object(api, path, **body):
        return assert_json(api.post(path, **body), 201)["id"]

    submission = submit_and_wait(student, slug, task.make_predictions_csv())
    parts = [
        {"kind": "ladder", "title": "Baselines", "points": 8},
        {"kind": "team_item", "title": "Report", "points": 2},
    ]
    assert_json(instructor.put(f"{route}scheme/", json={"parts": parts}))
    extension = {"team_id": submission["team_id"], "deadline": format_time_from_now(days=9), "reason": "Ill"}
    people = assert_json(instructor.get(f"courses/{slug}/people/"))["results"]
    parameters = {
        "slug": slug,
        "course": slug,
        "name": "sample_submission.csv",
        "key": "report",
        "submission_id": submission["id"],
        "team_id": submission["team_id"],
        "owner_id": submission["team_id"],
        "user_id": assert_json(student.get("me/"))["id"],
        "enrolment_id": next(person["id"] for person in people if person["role"] == "student"),
        "solution_id": assert_json(instructor.get(f"{route}solution/versions/"))["results"][0]["id"],
        "token_id": create_object(instructor, "tokens/", json={"name": "Spare"}),
        "baseline_id": create_object(
            instructor, f"{route}baselines/", data={"name": "LDA"}, files=predictions
        ),
        "announcement_id": create_object(instructor, f"{route}announcements/", json={"title": "Welcome"}),
        "extension_id": create_object(instructor, f"{route}extensions/", json=extension),
        "report_id": create_object(student, f"{route}items/report/reports/", files={"file": "Our report"}),
    }
    return instructor, student, parameters


def run_schemathesis(api, directory, *selection):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{api.url}/api/v1/schema/", *selection]
    command += ["--header", f"Authorization: Bearer {api.token}", "--checks", CHECKS, "--phases", "fuzzing"]
    command += [
        "--seed",
        "7",
        "--max-examples",
        EXAMPLE_COUNT,
        "--generation-database",
        "none",
        "--no-shrink",
    ]
    command += ["--suppress-health-check", "all", "--warnings", "off", "--request-timeout", "60"]
    command += ["--report-har-path", directory / "calls.har"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # With a revoked token or wrong ids, the run would pass on well-formed error responses alone.
    statuses = [
        call["response"]["status"]
        for call in json.loads((directory / "calls.har").read_text())["log"]["entries"]
    ]
    assert 401 not in statuses
    assert sum(status < 300 for status in statuses) > len(statuses) / 20


def test_fuzzed_requests_cause_no_server_error_or_schema_violation(tmp_path):
    with Site(tmp_path, **SINGLE_PROCESS) as site:
        instructor, student, parameters = create_fixtures(site)
        fixed_parameters = {f"path.{name}": value for name, value in parameters.items()}
        fixed_parameters |= {"body.course": parameters["course"], "body.metric": "accuracy"}
        (tmp_path / "schemathesis.toml").write_text(tomli_w.dumps({"parameters": fixed_parameters}))
        student_route_pattern = (
            r"/(teams/(own|join|merge|leave)?|quota|check|submissions|reports|own|mine|diagnosis)/?$"
        )
        run_schemathesis(student, tmp_path, "--include-path-regex", student_route_pattern)
        # Deletions run last, so that the other routes find a complete competition.
        deletion_pattern = r"^DELETE|/(erase|unbind)/$"
        run_schemathesis(instructor, tmp_path, "--exclude-name-regex", deletion_pattern)
        run_schemathesis(instructor, tmp_path, "--include-name-regex", deletion_pattern)
    assert "Traceback" not in site.log.read_text()
