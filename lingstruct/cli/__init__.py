"""The command line. A command reads its options, calls the library and prints."""

import atexit
import gc

import click

from lingstruct import __version__
from lingstruct.cli.groups import LazyGroup

# A command's module imports the library only when the command runs, so that --help is quick.
COMMANDS = ["bootstrap", "annotate", "show", "review", "train", "transfer", "evaluate", "align", "cluster", "info"]


@click.group(
    cls=LazyGroup,
    package=__name__,
    names=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def main() -> None:
    """Language tools where annotation is missing."""
    # Modules and models are many small objects that last, and the collector need not visit them, even at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
