"""The real `kaggle` and `kagglehub` packages against a live server."""

import json
import re
from zipfile import ZipFile

import pytest

from tests.support.api_journey import format_time_from_now, open_competition
from tests.support.site import Site

# Importing Kaggle's client takes a second, so this program runs several commands in one process. It also
# shortens the client's delays between polls and retries.
KAGGLE_DRIVER_PROGRAM = """
import contextlib, io, json, os, shlex, sys, time
time.sleep = lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.2))
if "HELDOUT_TOKEN" in os.environ:
    from heldout.client.kaggle import redirect
    redirect()
from kaggle.cli import main
results = []
for command in json.load(sys.stdin):
    sys.argv, output, status = ["kaggle", "competitions", *shlex.split(command)], io.StringIO(), 0
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        try:
            main()
        except SystemExit as stop:
            status = stop.code
    results.append([status, output.getvalue()])
print(json.dumps(results))
"""


def run_kaggle_commands(machine, *commands, exit_code=0):
    """Run `kaggle competitions` with each of `commands`, assert its `exit_code`, and return the outputs."""
    machine.write_file("run_commands.py", KAGGLE_DRIVER_PROGRAM)
    results = json.loads(machine.run_shell("python run_commands.py", stdin=json.dumps(commands)))
    assert [code for code, _ in results] == [exit_code] * len(commands), results
    return [output for _, output in results]


def use_site_as_proxy(machine, api):
    machine.environment |= {"KAGGLE_API_ENVIRONMENT": "LOCALHOST", "http_proxy": api.url}
    machine.environment["KAGGLE_API_TOKEN"] = api.token
    return machine


@pytest.mark.parametrize("route", ["launcher", "proxy"])
def test_kaggle_client_runs_every_supported_command(machine, competition, student, route):
    slug = competition.slug
    files, _, _, submit_output, limits, history, leaderboard, _, competition_list, pages = (
        run_kaggle_commands(
            machine.set_credentials(student) if route == "launcher" else use_site_as_proxy(machine, student),
            f"files {slug}",
            f"download {slug} --unzip -p all",
            f"download {slug} -f sample_submission.csv -p one",
            f"submit {slug} -f submission.csv -m 'My LDA' --wait",
            f"submission-limits {slug}",
            f"submissions {slug} --csv",
            f"leaderboard {slug} --show --csv --page-size 100",
            f"leaderboard {slug} --download -p board",
            "list --csv",
            f"pages list -c {slug} --content",
        )
    )
    (submission,) = competition.list_submissions(student)
    assert re.search(rf"train\.csv +{len(competition.task.files['train.csv'])} ", files)
    assert (machine.directory / "all/train.csv").read_bytes() == competition.task.files["train.csv"]
    assert (machine.directory / "one/sample_submission.csv").read_text().startswith("Id,target\n1200,")
    assert all(
        text in submit_output
        for text in (str(competition.expected_score), "7 submissions remaining", "Successfully")
    )
    assert re.search(r"\b7\b", limits)
    assert re.search(rf"submission\.csv,.*,My LDA,\S*COMPLETE,{competition.expected_score},\s", history)
    assert re.search(
        rf"{submission['team_id']},{submission['team']},.*,{competition.expected_score}", leaderboard
    )
    with ZipFile(machine.directory / f"board/{slug}.zip") as archive:
        assert f",{submission['team']},".encode() in archive.read(f"{slug}-publicleaderboard.csv")
    assert re.search(rf"{slug},.*,True,[1-9]", competition_list)
    assert "a row for each of the 597 ids" in pages

    run_kaggle_commands(machine, f"submission-download {submission['id']} -p mine")
    assert next((machine.directory / "mine").iterdir()).read_text() == competition.task.make_predictions_csv()


def test_kaggle_client_prints_heldout_errors_and_fails(site, machine, competition):
    slug, instructor, (student,) = open_competition(
        site, competition.task, daily_limit=1, rules="Work alone."
    )
    submit = f"submit {slug} -f submission.csv -m x"
    output = run_kaggle_commands(
        machine.set_credentials(student), submit, f"files {competition.slug}", f"hosts {slug}", exit_code=1
    )
    student.post(f"competitions/{slug}/rules/accept/")
    output += run_kaggle_commands(machine, f"submit {slug} -f short.csv -m x --wait", exit_code=1)
    student.post(f"competitions/{slug}/submissions/", files={"file": competition.task.make_predictions_csv()})
    output += run_kaggle_commands(machine, submit, exit_code=1)
    instructor.patch(f"competitions/{slug}/", json={"deadline": format_time_from_now(seconds=-1)})
    output += run_kaggle_commands(machine, submit, exit_code=1)

    causes = ["Accept the rules", "no such competition", "has no ListCompetitionHosts", "ids are missing"]
    for text, cause in zip(output, [*causes, "today's limit of 1", "Submissions closed on"], strict=True):
        assert cause in text
    assert "kaggle.com" not in output[0] + output[-1]


def test_kaggle_command_ignores_kaggle_credentials(machine, competition, student):
    machine.write_file("home/.kaggle/access_token", "for-kaggle-com")
    kaggle_variables = {
        "KAGGLE_API_TOKEN": "for-kaggle-com",
        "KAGGLE_USERNAME": "me",
        "KAGGLE_API_ENVIRONMENT": "PROD",
    }
    assert competition.slug in machine.set_credentials(student).run_shell(
        "heldout kaggle competitions list", **kaggle_variables
    )
    assert "is supported" in machine.run_shell("heldout kaggle auth revoke", exit_code=2)
    assert "revoked or expired" in machine.run_shell(
        "heldout kaggle c list", HELDOUT_TOKEN="old", exit_code=1
    )


def test_proxy_route_accepts_api_key_on_site_with_public_url(machine, competition):
    # The host never resolves and `https_proxy` is closed, so every request must use the HTTP proxy.
    with Site(
        machine.directory / "site",
        HELDOUT_PUBLIC_URL="https://heldout.invalid",
        HELDOUT_WEB_PROCESSES="1",
        HELDOUT_SCORING_PROCESSES="1",
    ) as site:
        create_sessions = site.create_api_sessions

        def create_proxied_sessions(*emails, **options):
            sessions = create_sessions(*emails, **options)
            for api in sessions:
                api.headers["X-Forwarded-Proto"] = "https"
                api.max_redirects = 0
            return sessions

        site.create_api_sessions = create_proxied_sessions
        slug, _, (student,) = open_competition(site, competition.task)
        environment = use_site_as_proxy(machine, student).environment
        environment |= {"KAGGLE_USERNAME": "anyone", "KAGGLE_KEY": environment.pop("KAGGLE_API_TOKEN")}
        output = machine.run_shell(f"kaggle competitions submit -c {slug} -f submission.csv -m x --wait")
        machine.run_shell(f"python -c 'import kagglehub; kagglehub.competition_download(\"{slug}\")'")
    assert str(competition.expected_score) in output
    assert (
        next(machine.directory.glob(f"home/**/{slug}/test.csv")).read_bytes()
        == competition.task.files["test.csv"]
    )
