"""The compiled kernels. Vectorized ones are imported from the folder of the chosen instruction set."""

import os
from pathlib import Path

from lingstruct._ext import cpu

_FOLDER = Path(cpu.__file__).parent

AVAILABLE = [name for name in cpu.instruction_sets() if (_FOLDER / name).is_dir()]
INSTRUCTION_SET = os.environ.get("LINGSTRUCT_SIMD") or AVAILABLE[-1]
if INSTRUCTION_SET not in AVAILABLE:
    raise ImportError(f"LINGSTRUCT_SIMD is {INSTRUCTION_SET!r}, but this machine runs {', '.join(AVAILABLE)}")

__path__.append(str(_FOLDER / INSTRUCTION_SET))
