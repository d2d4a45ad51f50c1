"""The command line. A command reads its options, calls the library and prints."""

import errno
import warnings
from typing import Any

import click

from lingstruct import __version__
from lingstruct.cli.groups import LazyGroup
from lingstruct.runtime.progress import show_progress

# A command's module imports the library only when the command runs, so that --help is quick.
COMMANDS = ["bootstrap", "annotate", "show", "review", "train", "transfer", "evaluate", "align", "cluster", "info"]


class Commands(LazyGroup):
    def invoke(self, ctx: click.Context) -> Any:
        """Runs a command with progress shown, and with warnings and bad input reported in one line each."""
        try:
            with warnings.catch_warnings(), show_progress():
                warnings.showwarning = lambda message, *_: click.echo(f"Warning: {message}", err=True)
                return super().invoke(ctx)
        except ValueError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has had enough
            place = f"{error.filename}: " if error.filename else ""
            remedy = "; check the path" if error.errno in (errno.ENOENT, errno.EISDIR, errno.ENOTDIR) else ""
            raise click.ClickException(f"{place}{error.strerror or error}{remedy}") from error


@click.group(
    cls=Commands,
    package=__name__,
    names=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def main() -> None:
    """Language tools where annotation is missing."""
