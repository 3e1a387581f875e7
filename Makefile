PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: bench demo test test-online lint kenlm

demo: $(VENV)/.installed
	$(BIN)/python examples/demo.py

test: $(VENV)/.installed-test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# The tests that download a model, or read the public corpora that HF_SLU_DATA names.
test-online: $(VENV)/.installed-dev
	$(BIN)/pytest -m "download or public_data"

bench: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/run.py $(SECTIONS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The optional back end, which the tests also use as a reference. It needs a C++ compiler.
kenlm: $(VENV)/.installed
	$(INSTALL) kenlm pygtrie
	$(INSTALL) --no-deps pyctcdecode

$(VENV)/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(INSTALL) --editable ".[$*]"
	touch $@
