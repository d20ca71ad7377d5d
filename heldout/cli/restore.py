"""`heldout restore`: restore a backup into this installation."""

from pathlib import Path

import click

from heldout.environment import set_up_django
lazy from competition.common.storage import DiskFullError
lazy from heldout.ops.backups.archive_format import BackupError
lazy from heldout.ops.backups.restore import restore_backup


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace the data of this installation.")
def restore(file: Path, overwrite: bool) -> None:
    """Restore the backup FILE into this installation's database and storage."""
    set_up_django()
    try:
        manifest = restore_backup(file, overwrite=overwrite)
    except BackupError as error:
        raise click.ClickException(str(error)) from None
    except DiskFullError:
        raise click.ClickException("The disk is full. The database was not changed.") from None
    click.echo(f"Restored {sum(manifest['rows'].values()):,} rows, as they were at {manifest['taken_at']}.")
