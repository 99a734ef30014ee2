PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(UPGRADE) pyproject.toml

.PHONY: run test lint spec examples pins

run: .venv/installed
	$(BIN)/gridseer serve --demo --port $(PORT)

# Three suit even two cores, as the tests of faults mostly wait.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

spec: .venv/installed
	$(BIN)/python scripts/write_spec.py

examples: .venv/installed
	$(BIN)/python scripts/write_examples.py

# Needs uv. Add UPGRADE=--upgrade to move to the newest releases.
pins:
	$(COMPILE) --all-extras -o requirements-dev.txt
	$(COMPILE) --constraint requirements-dev.txt -o requirements.txt

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@
