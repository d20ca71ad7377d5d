"""The `heldout` command group."""

from click.testing import CliRunner

from heldout.cli import main


def test_main_escapes_name_that_terminal_cannot_encode(tmp_path):
    solution, submission = tmp_path / "solution.csv", tmp_path / "submission.csv"
    solution.write_text("Id,类别\n1,ham\n2,spam\n", "utf-8")
    submission.write_text("Id,Prediction\n1,ham\n2,spam\n")
    arguments = ["score", str(solution), str(submission), "--metric", "accuracy"]
    result = CliRunner(charset="cp1252").invoke(main, arguments)
    assert result.exit_code == 0
    assert r"Read column 'Prediction' as '\u7c7b\u522b'." in result.output
