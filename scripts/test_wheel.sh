#!/usr/bin/env bash
# Builds an sdist and from it a manylinux wheel, in dist/, and runs the example with that wheel in a clean
# environment. Usage: test_wheel.sh FOLDER, where FOLDER holds python, auditwheel and patchelf.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

rm -rf "$root/dist"
"$1/python" -m build --outdir "$work/built" "$root" > "$work/log" 2>&1 || { cat "$work/log"; exit 1; }
PATH="$1:$PATH" auditwheel repair --strip --wheel-dir "$root/dist" "$work"/built/*.whl
cp "$work"/built/*.tar.gz "$root/dist"

cd "$work"
"$1/python" -m venv clean
clean/bin/pip install --quiet --only-binary :all: "$root"/dist/*.whl
clean/bin/lingstruct bootstrap --bitext "$root"/examples/{en,sv}.txt --dictionary "$root/examples/sv.tsv" -o sv.lstr
clean/bin/lingstruct annotate sv.lstr "$root/examples/story.txt" -o story.conllu
grep -q $'\tVERB\t_\t_\t0\troot\t' story.conllu
