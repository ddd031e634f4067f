PYTHON ?= python3
VENV ?= .venv
# Project variables, as in: make run VARS="--vars.dataset ARC"
VARS ?=

.PHONY: run test lint

run: $(VENV)/.installed
	$(VENV)/bin/python -m spacy project run all . $(VARS)

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest -n 2

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg constraints.txt | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(VENV)/bin/python
	$(VENV)/bin/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@ $(VENV)/.installed
