PYTHON ?= python3

.PHONY: demo test lint

demo: .venv/.base
	.venv/bin/facetell scan examples

test: .venv/.dev
	.venv/bin/pytest

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.base
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
