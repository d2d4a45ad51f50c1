#!/usr/bin/env bash
# Runs the tests on the wheel in dist/, with every dependency at the lowest version that pyproject.toml allows.
# PyTorch's extras are left to their own tests, which pin it. Usage: test_lowest.sh PYTHON
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -r "$root"/{docs,examples,tests,README.md,CHANGELOG.md,pyproject.toml} "$work"
cd "$work"
"$1" - > lowest.txt <<'PYTHON'
import tomllib

project = tomllib.load(open("pyproject.toml", "rb"))["project"]
extras = project["optional-dependencies"]
for extra in "bench", "dist", "docs", "encoder", "lint", "test", "torch":
    extras.pop(extra, None)
for requirement in [*project["dependencies"], *(each for extra in extras.values() for each in extra)]:
    assert ">=" in requirement, f"{requirement} has no lower bound"
    print(requirement.replace(">=", "=="))
PYTHON
"$1" -m venv lowest
lowest/bin/pip install --quiet --requirement lowest.txt "$(echo "$root"/dist/*.whl)[test]"
# The decoders need only NumPy, and accuracy does not depend on these versions.
lowest/bin/python -m pytest --quiet --numprocesses auto --dist loadfile \
    --ignore tests/accuracy --ignore tests/structures/test_exactness.py --ignore tests/test_repository.py
