PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt

.PHONY: run cluster test test-cluster bench lint protos wheel pins sample

# An address may hold & or ?, which the shell leaves alone only in a variable.
run: export DIMTS_MAKE_SOURCES := $(value SOURCES)
run: $(VENV)/installed
	@set -f; exec $(BIN)/dimts run $${DIMTS_MAKE_SOURCES:---sample}

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest

cluster: $(VENV)/installed-dev
	@exec $(BIN)/python -m tools.cluster

test-cluster: $(VENV)/installed-dev
	$(BIN)/python -m pytest tests/cluster

bench: $(VENV)/installed-dev
	@$(INSTALL) --editable '.[bench]'
	$(BIN)/python benchmarks/run.py $(ONLY)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

protos: $(VENV)/installed-dev
	$(BIN)/python protos/generate.py

wheel: $(VENV)/installed
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

sample: $(VENV)/installed
	$(BIN)/python tools/make_sample.py

pins: $(VENV)/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --extra dev \
		--output-file requirements.txt pyproject.toml

$(VENV)/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "dimts needs Python 3.11 or later: set PYTHON=")'
	@echo "Installing dimts into $(VENV). The first time takes a minute or two."
	@$(PYTHON) -m venv $(VENV)
	@$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	@echo "Installing the test tools."
	@$(INSTALL) --editable '.[dev]'
	@touch $@
