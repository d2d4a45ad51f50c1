PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard ext/*)

.PHONY: demo test lint clean

demo: .venv/.installed
	mkdir -p build/demo
	$(BIN)/lingstruct bootstrap --bitext examples/en.txt examples/sv.txt --dictionary examples/sv.tsv -o build/demo/sv.lstr
	$(BIN)/lingstruct annotate build/demo/sv.lstr examples/story.txt > build/demo/story.conllu
	@head -n 24 build/demo/story.conllu
	@echo "The rest is in build/demo/story.conllu."

test: .venv/.extra-test
	$(BIN)/python -m pytest

lint: .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint ext
	$(BIN)/mypy

clean:
	rm -rf .venv build
	find lingstruct -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: $(SOURCES) | $(BIN)/python
	@echo "Compiling lingstruct's kernels; this takes a few minutes."
	$(BIN)/pip install --quiet --editable .
	@touch $@

# An extra's packages are read from pyproject.toml, since `pip install .[extra]` would compile everything again.
.venv/.extra-%: .venv/.installed
	$(BIN)/pip install --quiet $$($(BIN)/python -c "import tomllib; \
		print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['$*'])")
	@touch $@
