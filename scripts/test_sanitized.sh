#!/usr/bin/env bash
# Runs the kernels' tests on a build with Cython's bounds checks and AddressSanitizer. Needs Linux and GCC.
# Usage: test_sanitized.sh PYTHON
set -euo pipefail
python=$1
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The widest instruction set has the most lanes to overrun, and building one keeps this quick.
widest=$("$python" -c "from lingstruct._ext import INSTRUCTION_SET; print(INSTRUCTION_SET)")
cp -r "$root"/{examples,ext,lingstruct,tests,setup.py,pyproject.toml,README.md,LICENSE} "$work"
cd "$work"
find lingstruct/_ext -mindepth 1 -maxdepth 1 ! -name '*.py' -exec rm -r {} +
"$python" -m pip install --quiet "setuptools>=77" "Cython>=3.1"
LINGSTRUCT_CHECKED=1 LINGSTRUCT_SIMD=$widest CFLAGS="-fsanitize=address" "$python" setup.py --quiet build_ext --inplace

export LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)"
export ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc
"$python" -c "import os, lingstruct; assert lingstruct.__file__.startswith(os.getcwd())"
"$python" -m pytest --quiet --numprocesses 2 tests/structures/test_{contract,arguments,exactness}.py \
    tests/corpus/test_{column,slices}.py tests/text tests/features tests/alignment/test_beads.py \
    tests/learn/test_optimizers.py tests/models/test_{arc_eager,guidelines,lemmatizer,saved_models}.py
