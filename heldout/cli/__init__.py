"""The `heldout` command. Each public module here defines the subcommand of its name."""

import pkgutil
import sys
from importlib import import_module
from io import TextIOWrapper

import click


class LazyGroup(click.Group):
    """Import a command's module on first use, so that most commands load neither Django nor PyTorch."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)


@click.group(cls=LazyGroup)
@click.version_option(package_name="heldout")
def main() -> None:
    """Machine-learning competitions for a course, from roster to gradebook."""
    # Escape characters that the terminal cannot encode, as Python already does on stderr.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
