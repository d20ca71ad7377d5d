"""`heldout backup`: write a backup of this installation."""

from pathlib import Path

import click

from heldout.environment import set_up_django
lazy from heldout.ops.backups.archive_format import BackupError
lazy from heldout.ops.backups.create import create_backup


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, overwrite: bool) -> None:
    """Write the database and every stored file to FILE, a zip. The site may keep running."""
    if file.exists() and not overwrite:
        raise click.ClickException(f"{file} exists. To replace it, add --overwrite.")
    set_up_django()
    try:
        summary = create_backup(file)
    except BackupError as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"No backup was written: {error}") from None
    counts = f"{summary.row_count:,} rows and {summary.file_count:,} files"
    click.echo(f"Wrote {counts} to {file}. It contains the answer keys.")
    if summary.missing_files:
        lines = ["These files are missing from the storage:", *sorted(summary.missing_files)]
        raise click.ClickException("\n".join(lines))
