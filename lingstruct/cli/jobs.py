"""The options of long jobs: where they run, and how they survive being killed."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import click

from lingstruct.cli.outputs import named_inputs

Command = Callable[..., None]


def scheduler(command: Command) -> Command:
    @click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    @wraps(command)
    def run(scheduler: str | None, **options: Any) -> None:
        from lingstruct.runtime.workers import use_workers

        with ExitStack() as stack:
            if scheduler:
                stack.enter_context(use_workers(scheduler))
            command(**options)

    return run


def resumable(command: Command) -> Command:
    """For a command with an `output`, beside which the checkpoints go."""

    @click.option("--resume", is_flag=True, help="Go on from the checkpoints of the same command.")
    @click.option(
        "--checkpoint-every",
        type=click.FloatRange(min=0),
        default=60.0,
        metavar="SECONDS",
        help="How often to save the job's state in OUTPUT.checkpoints.",
    )
    @wraps(command)
    def run(resume: bool, checkpoint_every: float, **options: Any) -> None:
        from lingstruct.runtime.checkpoints import checkpoints
        from lingstruct.runtime.digests import file_digest
        from lingstruct.runtime.paths import is_stream

        ctx = click.get_current_context()
        inputs = sorted({path for _, path in named_inputs(ctx)})
        if not any(map(is_stream, [options["output"], *inputs])):
            settings = sorted((name, value) for name, value in options.items() if name not in ("output", "n_threads"))
            job = repr([ctx.command.name, settings, [file_digest(path) for path in inputs if Path(path).is_file()]])
            with checkpoints(f"{options['output']}.checkpoints", resume=resume, every=checkpoint_every, job=job):
                command(**options)
        elif resume:
            raise click.UsageError("--resume needs files, not pipes, for the input and for --output")
        else:
            command(**options)

    return run
