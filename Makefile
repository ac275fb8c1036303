PYTHON ?= python3
BIN := .venv/bin
# Each process starts servers of its own, so more than four gain little.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# The tests start hundreds of processes, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint bench chaos reference

run: .venv/.run
	$(BIN)/headrace serve examples/bike-hire --local --open $(ARGS)

test: .venv/.test
	scripts/install-test-servers
	$(PYTEST) $(ARGS)

test-all: .venv/.test
	scripts/install-test-servers --all
	$(PYTEST) -m '' $(ARGS)

# The tools load Django's settings, which would otherwise make the real home folder.
lint: export HEADRACE_HOME := $(CURDIR)/.tools/home
lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/.test .tools/peers/.installed
	scripts/install-test-servers
	$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/.test
	scripts/install-test-servers
	$(BIN)/python -m chaos $(ARGS)

reference: .venv/.run
	$(BIN)/python -m scripts.reference > docs/reference.md

# dlt has an environment of its own, so that neither Headrace nor its tests come to depend on it.
.tools/peers/.installed: benchmarks/requirements.txt
	$(PYTHON) -m venv .tools/peers
	.tools/peers/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

.venv/.run: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.txt --editable .
	touch $@

.venv/.test: .venv/.run
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.txt
	touch $@
