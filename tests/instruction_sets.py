"""Runs kernels on each instruction set that was built and that this machine has."""

from contextlib import contextmanager
from importlib import import_module
from unittest.mock import patch

from lingstruct import _ext
from lingstruct.structures import schedule

INSTRUCTION_SETS = _ext.AVAILABLE


def kernels(module, name):
    return import_module(f"{_ext.__name__}.{module if name == _ext.INSTRUCTION_SET else f'{name}.{module}'}")


@contextmanager
def decoding_with(name):
    modules = [kernels(f"wide{bits}", name) for bits in (32, 64)]
    with patch.object(schedule, "CASCADES", schedule.cascades(*modules)):
        yield


def on_each(query):
    """The answer of `query()` on each instruction set."""
    answers = []
    for name in INSTRUCTION_SETS:
        with decoding_with(name):
            answers.append(query())
    return answers
