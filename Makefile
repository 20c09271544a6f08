PYTHON ?= python3
BIN := .venv/bin

.PHONY: report lab test lint wheels bench

report: .venv/installed
	$(BIN)/avlab report $(ARGS)

lab: .venv/installed
	$(BIN)/avlab lab $(ARGS)

test: .venv/installed-test
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheels: .venv/installed-test
	UV=$(BIN)/uv .ci/wheels

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ .venv/installed
