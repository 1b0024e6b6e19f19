PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo install test

demo: .venv/installed
	$(BIN)/python -m experiments.table3_ocs_components --preset demo

install: .venv/installed

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.venv/installed: setup.py .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(BIN)/pip install --quiet --no-compile --editable ".[test]"
	touch $@
