PYTHON ?= python3
ENV := .conda
BIN := $(ENV)/bin

.PHONY: env demo test check bench

env: $(ENV)/.installed

.bootstrap/.installed:
	$(PYTHON) -m pip install --quiet --upgrade --target .bootstrap py-rattler pyyaml
	touch $@

$(ENV)/.created: environment.yml | .bootstrap/.installed
	PYTHONPATH=.bootstrap $(PYTHON) tools/create_env.py environment.yml $(ENV)
	touch $@

$(ENV)/.installed: $(ENV)/.created pyproject.toml
	$(BIN)/python -m pip install --quiet --editable ".[sherpa,test,dev]"
	touch $@

demo: env
	$(BIN)/nnrw demo -o demo

test: env
	$(BIN)/python -m pytest -n auto

check: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: env
	$(BIN)/python -m benchmarks.speed
