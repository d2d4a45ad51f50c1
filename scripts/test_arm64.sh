#!/usr/bin/env bash
# Cross-compiles the kernels for arm64 and runs the decoders' and the models' tests under qemu.
# Needs Debian's gcc-aarch64-linux-gnu and qemu-user, micromamba, and a Python 3.11 with setuptools and Cython.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

micromamba create --quiet --yes --no-pyc --prefix "$work/arm" --platform linux-aarch64 -c conda-forge python=3.11
python -m pip install --quiet --target "$work/arm/lib/python3.11/site-packages" --only-binary :all: \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    click hypothesis iso639-lang lazy-loader numpy pytest regex rich safetensors scipy xopen

cp -r "$root"/{ext,lingstruct,tests,setup.py,pyproject.toml,README.md,LICENSE} "$work"
cd "$work"
find lingstruct/_ext -mindepth 1 -maxdepth 1 ! -name '*.py' -exec rm -r {} +
_PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so CFLAGS="-I$work/arm/include/python3.11" \
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" python setup.py --quiet build_ext --inplace

qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu arm/bin/python3.11 -m pytest --quiet \
    tests/structures/test_contract.py tests/alignment/test_alignment_kernels.py tests/models/test_saved_models.py "$@"
