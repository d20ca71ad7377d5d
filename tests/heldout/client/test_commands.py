"""The students' commands, installed from the site's wheel."""

import json
import stat

from heldout.client_wheel import CLIENT_COMMANDS


def test_login_saves_only_valid_token_with_owner_only_mode(machine, student):
    credentials_path = machine.directory / "home/.config/heldout/credentials.json"
    assert "unknown, revoked or expired" in machine.run_shell(
        f"heldout login {student.url}", stdin="nope", exit_code=1
    )
    assert not credentials_path.exists()
    assert student.token not in machine.run_shell(
        f"umask 0; heldout login {student.url}", stdin=student.token
    )
    assert stat.S_IMODE(credentials_path.stat().st_mode) == 0o600


def test_client_wheel_has_student_commands_and_no_server(machine):
    command_list = machine.run_shell("heldout --help").partition("Commands:\n")[2]
    assert [line.split()[0] for line in command_list.splitlines()] == CLIENT_COMMANDS
    assert "No module named 'django'" in machine.run_shell("python -c 'import django'", exit_code=1)


def test_json_option_prints_result_or_error_with_matching_exit_code(machine, competition, student):
    def run_json(command, exit_code=0):
        return json.loads(machine.run_shell(f"heldout {command} --json", exit_code=exit_code))

    machine.set_credentials(student)
    slug = competition.slug
    submission = run_json(f"submit {slug} -f submission.csv -m Ünïcode")
    assert submission["public_score"] == competition.expected_score
    assert run_json(f"submit -c {slug} -f short.csv", exit_code=1)["problems"][0]["code"] == "missing_ids"
    assert run_json(f"check -c {slug} -f short.csv", exit_code=1)["code"] == "invalid"
    assert run_json(f"leaderboard -c {slug} --split private", exit_code=1)["code"] == "not_released"
    assert run_json("download -c nothing", exit_code=1)["code"] == "not_found"
    assert [row["description"] for row in run_json(f"submissions -c {slug}")] == ["", "Ünïcode"]


def test_submissions_command_replaces_control_characters(machine, competition, student):
    files = {"file": competition.task.make_predictions_csv()}
    student.post(f"competitions/{competition.slug}/submissions/", {"description": "a\x07\nb"}, files=files)
    assert "a  b\nSubmissions left: 7." in machine.set_credentials(student).run_shell(
        f"heldout submissions -c {competition.slug}"
    )


def test_submit_command_imports_no_heavy_library(machine, competition, student):
    command = f"python -X importtime -m heldout submit -c {competition.slug} -f submission.csv"
    loaded_modules = {
        line.rpartition("|")[2].strip()
        for line in machine.set_credentials(student).run_shell(command).splitlines()
    }
    assert loaded_modules & {"requests", "django", "numpy", "pandas", "pyarrow", "tqdm"} == {"requests"}
