"""`heldout score`: score one submission against an answer key, without a server."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from mlcore import AnswerKey, InvalidSolution, InvalidSubmission, MetricFailed
from mlcore.metrics import Metric, UnknownMetricError, get_metric
from mlcore.review.answer_key_checks import check_metrics_defined

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class ScoringSetupError(click.ClickException):
    """The answer key or the metric is unusable. Its exit status differs from an invalid submission's."""

    exit_code = 2


def parse_metric(name: str) -> Metric:
    """Return the metric called `name`, or raise a usage error that suggests similar names."""
    try:
        return get_metric(name)
    except UnknownMetricError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("solution", type=EXISTING_FILE)
@click.argument("submission", type=EXISTING_FILE)
@click.option(
    "--metric", required=True, type=parse_metric, metavar="NAME", help="Such as accuracy, auc or rmse."
)
@click.option("--also", multiple=True, type=parse_metric, metavar="NAME", help="Another metric to show.")
@click.option(
    "--classes", default="", metavar="A,B", help="Classes to allow besides those in the answer key."
)
@click.option(
    "--positive-class", metavar="CLASS", help="The positive class of a binary metric. [default: 1 or True]"
)
@click.option("--check", is_flag=True, help="Validate the file without scoring it.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as one line of JSON.")
def score(
    solution: Path,
    submission: Path,
    metric: Metric,
    also: tuple[Metric, ...],
    classes: str,
    positive_class: str | None,
    check: bool,
    as_json: bool,
) -> None:
    """Score SUBMISSION against SOLUTION, the answer key.

    Exits with 1 if the submission is invalid, and with 2 if the answer key or the metric is unusable.
    """
    try:
        key = AnswerKey.from_file(
            solution, metric, classes=classes.split(","), positive_class=positive_class, other_metrics=also
        )
        result = _evaluate_submission(key, submission, check)
    except InvalidSolution as error:
        needs_option = error.problems[0].code == "positive_class_needed"
        advice = " Name it with --positive-class." if needs_option else ""
        raise ScoringSetupError(f"{solution} cannot be used as an answer key. {error}{advice}") from None
    except MetricFailed as error:
        raise ScoringSetupError(str(error)) from None
    click.echo(json.dumps(result) if as_json else _format_result(metric, result))
    if result["status"] == "invalid":
        raise SystemExit(1)


def _evaluate_submission(key: AnswerKey, submission: Path, validate_only: bool) -> dict[str, Any]:
    """Return the result that `--json` prints. With `validate_only`, compute no score."""
    try:
        if validate_only:
            return {"status": "valid", "notes": key.check(submission)}
        scores = key.score(submission)
    except InvalidSubmission as error:
        return {"status": "invalid", "problems": [asdict(problem) for problem in error.problems]}
    for finding in check_metrics_defined(key):
        if finding.level == "error":
            raise ScoringSetupError(finding.message)
        click.echo(f"Warning: {finding.message}", err=True)
    result = {"status": "scored", "public": scores.public, "private": scores.private, "notes": scores.notes}
    other_scores = {
        name: {"public": public, "private": private} for name, (public, private) in scores.others.items()
    }
    return result | {"others": other_scores} if other_scores else result


def _format_result(metric: Metric, result: dict[str, Any]) -> str:
    if result["status"] == "invalid":
        problems = (f"- {problem['message']} [{problem['code']}]" for problem in result["problems"])
        return "\n".join(["The file cannot be scored:", *problems])
    if result["status"] == "valid":
        lines = ["The file is valid."]
    else:
        lines = [
            _format_metric_line(name, scores)
            for name, scores in {metric.name: result, **result.get("others", {})}.items()
        ]
    return "\n".join([*lines, *(f"Note: {note}" for note in result["notes"])])


def _format_metric_line(name: str, scores: dict[str, Any]) -> str:
    splits = (split for split in ("public", "private") if scores[split] is not None)
    return f"{name}: {', '.join(f'{split} {_format_score(scores[split])}' for split in splits)}"


def _format_score(value: float) -> str:
    """Format `value` with six decimals, or six significant digits if those would show fewer than four."""
    return f"{value:.6g}" if 0 < abs(value) < 1e-3 else f"{value:.6f}"
