"""Refuses, before a command's work, an output that would overwrite an input or another output.

The files are found from the command's parameters, so a new command needs no check of its own. Outputs are the
parameters called `output` or `..._output` and those of type `options.OUTPUT`. Other strings may be inputs.
"""

import os
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import TextIO

import click

from lingstruct.cli.options import OUTPUT
from lingstruct.runtime.paths import check_writable, descriptor_of, is_stream, same_file

_NOT_FILES = ("CODE", "NAME", "VALUES", "ADDRESS")  # metavars
_IN_PLACE = ("annotate", "path")  # the library checks that the file keeps its format

Named = tuple[click.Parameter, str]


def check_outputs(ctx: click.Context) -> list[str]:
    """Returns the outputs that must not be read later either, as a file in an input folder might be."""
    outputs = [(param, path) for param in ctx.command.params if _is_output(param) for path in _values(ctx, param)]
    for (first, path), (second, other) in combinations(outputs, 2):
        both = _behind(path, sys.stdout), _behind(other, sys.stdout)
        if path == other == "-" or same_file(*both) or _same_descriptor(*both):
            raise click.UsageError(f"{_label(first)} and {_label(second)} name the same file; give each its own")
    unread = []
    for param, path in outputs:
        check_writable(path)
        written = _behind(path, sys.stdout)
        clashes = [(by, given) for by, given in named_inputs(ctx) if same_file(written, _behind(given, sys.stdin))]
        for by, given in clashes:
            in_place = (ctx.command.name, by.name) == _IN_PLACE and not is_stream(path) and not is_stream(given)
            if not in_place and not _is_built_in(by, given):
                name = "standard input" if given == "-" else given
                raise click.UsageError(
                    f"{_label(param)} would overwrite {name}, which is an input ({_label(by)}); write to another file"
                )
        if not clashes:
            unread.append(written)
    return unread


def named_inputs(ctx: click.Context) -> Iterator[Named]:
    """The existing files, folders and pipes that the arguments name."""
    for param in filter(may_name_input, ctx.command.params):
        for value in _values(ctx, param):
            paths = value, value.partition("=")[2]  # as in de=train.conllu
            if path := next((it for it in paths if it == "-" or os.path.exists(it)), None):  # noqa: PTH110
                yield param, path


def may_name_input(param: click.Parameter) -> bool:
    is_text = isinstance(param.type, click.Path | click.types.StringParamType)
    return is_text and param.metavar not in _NOT_FILES and not _is_output(param)


def _is_output(param: click.Parameter) -> bool:
    return param.type is OUTPUT or (param.name or "").rpartition("_")[2] == "output"


def _values(ctx: click.Context, param: click.Parameter) -> Iterator[str]:
    return _strings(ctx.params.get(param.name or ""))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str | Path):
        yield str(value)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _strings(item)


def _behind(path: str, stream: TextIO) -> str:
    """For `-`, a name for whatever file the shell has redirected the stream to."""
    try:
        return f"/dev/fd/{stream.fileno()}" if path == "-" else path
    except (OSError, ValueError, AttributeError):
        return path


def _same_descriptor(first: str, second: str) -> bool:
    return descriptor_of(first) is not None and descriptor_of(first) == descriptor_of(second)


def _is_built_in(param: click.Parameter, name: str) -> bool:
    """The model `en` is not the file `en`."""
    from lingstruct.pipeline.loading import model_path

    return param.make_metavar(click.get_current_context()).startswith("MODEL") and model_path(name) != name


def _label(param: click.Parameter) -> str:
    return max(param.opts, key=len) if isinstance(param, click.Option) else param.human_readable_name.rstrip(".")
