"""Each build of the kernels writes the same annotation."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from commands import EXAMPLES
from instruction_sets import INSTRUCTION_SETS

import lingstruct as ls


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_the_built_in_english_model(instruction_set):
    ls.annotate_file(ls.load("en"), EXAMPLES / "en.txt", "expected.conllu")
    command = [sys.executable, "-m", "lingstruct", "annotate", "en", EXAMPLES / "en.txt"]
    done = subprocess.run(
        command, env=os.environ | {"LINGSTRUCT_SIMD": instruction_set}, capture_output=True, check=True
    )
    assert done.stdout == Path("expected.conllu").read_bytes()
