PYTHON ?= python3
BIN := .venv/bin
SOURCES := setup.py pyproject.toml $(wildcard ext/*)
DOCUMENTED := lingstruct lingstruct.evaluate lingstruct.torch

.PHONY: demo test test-torch test-encoder test-sanitized test-wheel test-lowest lint reference bench bench-all clean

demo: .venv/.installed
	mkdir -p build/demo
	$(BIN)/lingstruct bootstrap --bitext examples/en.txt examples/sv.txt --dictionary examples/sv.tsv -o build/demo/sv.lstr
	$(BIN)/lingstruct annotate build/demo/sv.lstr examples/story.txt > build/demo/story.conllu
	@head -n 24 build/demo/story.conllu
	@echo "The rest is in build/demo/story.conllu."

test: .venv/.extra-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile

# Apart from `test`, since PyTorch is a large download.
test-torch: .venv/.extra-test
	$(BIN)/pip install --quiet torch==2.13.0 pytorch-crf==0.7.2
	$(BIN)/python -m pytest tests/structures/test_torch*.py "tests/test_docs.py::test_the_examples_run[decoders.md]"

# The tests that need the `encoder` extra: with tiny random models, and with the real one, a download of 1.1 GB.
test-encoder: .venv/.extra-test
	$(BIN)/pip install --quiet torch==2.13.0
	$(MAKE) .venv/.extra-encoder
	LINGSTRUCT_ENCODER=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile tests/encoder tests/cli/test_encoders.py \
		tests/bootstrapping/test_teachers.py tests/models/test_sentiment_teacher.py \
		"tests/test_docs.py::test_the_examples_run[encoders.md]"

test-sanitized: .venv/.extra-test
	scripts/test_sanitized.sh $(abspath $(BIN)/python)

test-wheel: .venv/.extra-dist
	scripts/test_wheel.sh $(abspath $(BIN))

test-lowest: test-wheel
	scripts/test_lowest.sh $(abspath $(BIN)/python)

reference: .venv/.extra-docs
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pdoc --docformat google --no-show-source --output-directory build/reference $(DOCUMENTED)

lint: .venv/.extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint ext
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: .venv/.extra-bench
	$(BIN)/python bench/decoders.py

bench-all: bench
	set -e; for script in $$(grep -l __main__ bench/*.py | grep -v decoders.py); do $(BIN)/python $$script; done

clean:
	rm -rf .venv build dist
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
