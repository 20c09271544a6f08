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

# Every dependency must have a wheel for each of these, so that nobody needs a compiler.
PLATFORMS := $(foreach python,3.11 3.12 3.13 3.14,x86_64-pc-windows-msvc@$(python) x86_64-manylinux_2_28@$(python) \
	aarch64-apple-darwin@$(python)) x86_64-apple-darwin@3.12

wheels: .venv/installed-test
	for each in $(PLATFORMS); do echo $$each; \
	MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile --quiet --only-binary :all: pyproject.toml \
	--python-platform $${each%@*} --python-version $${each#*@} >/dev/null || exit 1; done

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
