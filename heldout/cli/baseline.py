"""`heldout baseline`: train models and write the submission of the best one."""

import json
from pathlib import Path
from typing import Any

import click
lazy from tqdm import tqdm

from mlcore.baselines.catalogue import FEATURES, MODELS
from mlcore.baselines.exceptions import Unsuitable
from mlcore.datasets import LAYOUTS, Task, load_task
from mlcore.exceptions import InvalidFile
from mlcore.metrics import UnknownMetricError, get_metric
lazy from mlcore.baselines import TrainedBaseline, TrainingReport, train

EXISTING_PATH = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class OutputFile(click.Path):
    """A path whose directory must exist. It is checked before training, so that a typo loses no result."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).parent.is_dir():
            self.fail(f"The directory '{Path(value).parent}' does not exist.", param, ctx)
        return super().convert(value, param, ctx)


@click.command(
    epilog="\b\nModels:\n" + "\n".join(f"  {name:9}{info.description}" for name, info in MODELS.items())
)
@click.argument(
    "models", metavar="MODEL...", nargs=-1, required=True, type=click.Choice([*MODELS, "all"], False)
)
@click.option(
    "--train",
    required=True,
    type=EXISTING_PATH,
    help="A table, a .npy or .npz file, or a zip or directory of images.",
)
@click.option("--labels", type=EXISTING_FILE, help="The training labels, if they are in a separate file.")
@click.option(
    "--target", multiple=True, metavar="COLUMN", help="The column to predict. Repeat it for several."
)
@click.option("--test", required=True, type=EXISTING_PATH, help="The samples to predict, in the same format.")
@click.option(
    "--groups", type=EXISTING_FILE, help="Each training sample's group. Validation never splits a group."
)
@click.option("--group-column", metavar="COLUMN", help="The column that holds the groups.")
@click.option(
    "--sample", type=EXISTING_FILE, help="A sample submission, which sets the output's ids and columns."
)
@click.option("--id-column", metavar="COLUMN", help="The id column. [default: detected by name]")
@click.option(
    "--layout",
    help="The meaning of an array's axes. [default: detected from its shape]",
    type=click.Choice(list(LAYOUTS)),
)
@click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of text tables, such as windows-1250. [default: detected]",
)
@click.option(
    "--metric",
    help="The metric to optimise and to predict for. [default: accuracy, or rmse for numbers]",
)
@click.option(
    "--positive-class", metavar="CLASS", help="The positive class of a binary metric, such as AUC or F1."
)
@click.option("--features", type=click.Choice(list(FEATURES), False), default="auto", show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--threads", type=click.IntRange(1), help="[default: the number of cores, up to 8]")
@click.option("--output", "-o", required=True, type=OutputFile(), help="Where to write the submission.")
@click.option("--report", type=OutputFile(), help="Where to write the recipe and the scores, as JSON.")
def baseline(
    models: tuple[str, ...],
    metric: str | None,
    positive_class: str | None,
    features: str,
    seed: int,
    threads: int | None,
    output: Path,
    report: Path | None,
    **data_options: Any,
) -> None:
    """Train a baseline and write its submission.

    Features and parameters are chosen by cross-validation on the training data. Given several models, or
    'all', it compares them and writes the submission with the best validation score.
    """
    input_paths = {path.resolve() for path in data_options.values() if isinstance(path, Path)}
    if overwritten := [path for path in (output, report) if path and path.resolve() in input_paths]:
        raise click.UsageError(f"'{overwritten[0]}' is one of the input files. Choose another output path.")
    model_names = list(MODELS) if "all" in models else list(dict.fromkeys(models))
    try:
        chosen_metric = get_metric(metric) if metric else None
        task = load_task(**data_options)
        click.echo("\n".join([task.description, *task.notes]))
        options = {"metric": chosen_metric, "positive_class": positive_class, "features": features}
        trained = _train_models(model_names, task, seed=seed, threads=threads, **options)
    except (InvalidFile, Unsuitable, UnknownMetricError) as error:
        raise click.ClickException(str(error)) from error
    higher_is_better = get_metric(trained[0].report.metric).higher_is_better
    trained.sort(key=lambda result: result.report.validation_score, reverse=higher_is_better)
    best = trained[0]
    click.echo(
        _format_candidates(best.report)
        if len(model_names) == 1
        else _format_comparison([result.report for result in trained])
    )
    output.write_bytes(best.submission_csv())
    if report:
        report.write_text(json.dumps(best.report.as_dict(), indent=2) + "\n")
    click.echo(f"\n{_format_summary(best.report)}\nWrote {len(task.test_ids):,} predictions to {output}.")


def _train_models(model_names: list[str], task: Task, **options: Any) -> list[TrainedBaseline]:
    """Train each of `model_names`, and skip the unsuitable ones. Raise Unsuitable if none is left."""
    trained, skipped = [], []
    for name in model_names:
        try:
            trained.append(_train_with_progress(name, task, **options))
        except Unsuitable as error:
            skipped.append((name, error))
    if not trained:
        raise skipped[0][1]
    for name, reason in skipped:
        click.echo(f"Skipped {name}: {reason}")
    return trained


def _train_with_progress(name: str, task: Task, **options: Any) -> TrainedBaseline:
    bar_format = f"{name:8} {{percentage:3.0f}}% |{{bar:20}}| {{elapsed}} {{desc}}"
    with tqdm(total=1.0, bar_format=bar_format, leave=False, disable=None, miniters=0) as bar:
        quarter = -1

        def report_progress(fraction: float, message: str) -> None:
            nonlocal quarter
            if not bar.disable:
                bar.set_description_str(message, refresh=False)
                bar.update(fraction - bar.n)
            elif quarter < (quarter := int(4 * fraction)):  # Without a terminal, print a line at each 25%.
                click.echo(f"{name} {fraction:4.0%} {message}", err=True)

        return train(name, task, progress=report_progress, **options)


def _format_candidates(report: TrainingReport) -> str:
    lines = [
        f"{'*' if candidate.chosen else ' '} {candidate.score:10.5g}  {candidate.description}"
        for candidate in report.candidates
    ]
    return "\n".join(["", f"  {'Validation':>10}  Recipe", *lines])


def _format_comparison(reports: list[TrainingReport]) -> str:
    lines = [
        f"{report.model:8} {report.validation_score:10.5g} {report.training_score:10.5g} "
        f"{report.seconds:8.1f}  {report.fit:12}  {report.description}"
        for report in reports
    ]
    return "\n".join(
        ["", f"{'Model':8} {'Validation':>10} {'Training':>10} {'Seconds':>8}  {'Fit':12}  Recipe", *lines]
    )


def _format_summary(report: TrainingReport) -> str:
    return (
        f"Chose {report.description}, in {report.seconds:.1f} s.\n"
        f"{get_metric(report.metric).title}: {report.training_score:.5g} in training, "
        f"{report.validation_score:.5g} in validation ({report.validation_method}).\n{report.diagnosis}"
    )
