"""The options of long jobs: where they run, and how they survive being killed."""

import errno
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

import click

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

        output = Path(options["output"])
        inputs = {name: value for name, value in options.items() if name not in ("output", "n_threads")}
        is_file = options["output"] != "-" and (output.is_file() or output.is_dir() or not output.exists())
        if is_file:
            _check_writable(output)
        if is_file and "-" not in _strings(tuple(inputs.values())):
            job = repr([click.get_current_context().command.name, sorted(inputs.items()), _stamps(inputs)])
            with checkpoints(f"{output}.checkpoints", resume=resume, every=checkpoint_every, job=job):
                command(**options)
        elif resume:
            raise click.UsageError("--resume needs files for the input and for --output")
        else:
            command(**options)

    return run


def _check_writable(output: Path) -> None:
    """Before the work, not after it."""
    checks = (errno.ENOENT, output.parent.is_dir()), (errno.EISDIR, not output.is_dir())
    for code, passed in (*checks, (errno.EACCES, os.access(output.parent, os.W_OK))):
        if not passed:
            raise OSError(code, os.strerror(code), str(output))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value if isinstance(value, tuple) else ():
        yield from _strings(item)


def _stamps(inputs: dict[str, Any]) -> list[tuple[int, int]]:
    """The size and the time of each file that an option names."""
    files = (Path(name).stat() for name in sorted(_strings(tuple(inputs.values()))) if os.path.isfile(name))  # noqa: PTH113
    return [(file.st_size, file.st_mtime_ns) for file in files]
