"""How a command tells the user what went wrong: in one line, in terms of its own options."""

import errno
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from functools import partial
from io import RawIOBase

import click

from lingstruct.errors import printable
from lingstruct.runtime.progress import show_progress

_SIDES = {"source_language": "source", "target_language": "language"}  # how commands choose a bitext's sides
_KEYWORD = re.compile(r"`(\w+)(?:=([^`]+))?`")
# What threads and PyTorch raise in place of MemoryError.
_NO_MEMORY = re.compile(r"can't start new thread|can't allocate memory|out of memory")


@contextmanager
def reporting(command: click.Command) -> Iterator[None]:
    """Shows progress, and turns warnings and foreseeable failures into a line each."""
    reword = partial(with_options, command)
    try:
        with warnings.catch_warnings(), show_progress(reword), _stopping_cleanly(), _whole_writes():
            warnings.showwarning = lambda message, *_: click.echo(f"Warning: {reword(str(message))}", err=True)
            yield
    except click.UsageError as error:
        raise click.UsageError(reword(error.format_message()), error.ctx) from error
    except click.ClickException as error:
        raise click.ClickException(reword(error.format_message())) from error
    except ValueError as error:
        raise click.ClickException(reword(str(error))) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise click.ClickException(_out_of_memory(command)) from None
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise  # click ends quietly, with status 1, when the reader of a pipe has had enough
        place = f"{error.filename}: " if error.filename else ""
        remedy = "; check the path" if error.errno in (errno.ENOENT, errno.EISDIR, errno.ENOTDIR) else ""
        raise click.ClickException(reword(f"{place}{error.strerror or error}{remedy}")) from error


def with_options(command: click.Command, message: str) -> str:
    """The message, safe to print, with each `keyword` or `keyword=value` as the option that stands for it."""
    options = [param for param in command.params if isinstance(param, click.Option)]

    def spelt(match: re.Match[str]) -> str:
        keyword, value = match.groups()
        if not any(keyword == option.name for option in options):
            keyword = _SIDES.get(keyword, keyword)
        dashed = keyword.replace("_", "-")
        for option in options:
            if keyword == option.name or f"--{dashed}" in option.opts:
                name = max(option.opts, key=len)
                if value == "False" and option.is_flag:
                    return option.secondary_opts[0] if option.secondary_opts else f"no {name}"
                return name if value is None or option.is_flag else name + " " + value.strip("\"'")
        return match[0]

    return printable(_KEYWORD.sub(spelt, message), keep="\n")


def _out_of_memory(command: click.Command) -> str:
    names = {param.name for param in command.params}
    remedies = {"stream": "--stream", "n_threads": "fewer --threads"}
    choices = [remedy for name, remedy in remedies.items() if name in names]
    return f"out of memory; try {', '.join([*choices, 'less data'])} or a machine with more memory"


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Lets `kill` and a closed terminal unwind as Ctrl-C does, so that no draft file stays behind."""
    with ExitStack() as stack:
        for name in ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ():
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:  # under nohup it is ignored, and stays so
                signal.signal(number, lambda received, _: sys.exit(128 + received))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


@contextmanager
def _whole_writes() -> Iterator[None]:
    """Under PYTHONUNBUFFERED, Python drops the rest of a short write to standard output without a word."""
    with ExitStack() as stack:
        out = sys.stdout
        if out is None:  # it was closed; a descriptor that is open for reading fails just if something is written
            descriptor = os.open(os.devnull, os.O_RDONLY)
            out = stack.enter_context(os.fdopen(descriptor, "w", encoding="utf-8"))
            stack.enter_context(redirect_stdout(out))
        elif isinstance(getattr(out, "buffer", None), RawIOBase):
            out = stack.enter_context(open(out.fileno(), "w", encoding=out.encoding, errors=out.errors, closefd=False))
            stack.enter_context(redirect_stdout(out))
        try:
            yield
            out.flush()
        except OSError:
            try:
                out.flush()
            except OSError:  # Python would try again on exit, and print a second message
                with suppress(OSError):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())
            raise
