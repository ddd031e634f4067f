PYTHON ?= python3
VENV ?= .venv
# Compiling every module of every library would double the time, and few are ever imported.
INSTALL ?= $(VENV)/bin/python -m pip install --no-compile
# Project variables, as in: make run VARS="--vars.dataset ARC"
VARS ?=

# So the modules that are imported must be compiled once, and not by each process.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint

run: $(VENV)/.installed
	$(VENV)/bin/python -m spacy project run all . $(VARS)

test: $(VENV)/.installed-dev
	$(VENV)/bin/python -m pytest -n 2 --dist worksteal

lint: $(VENV)/.installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg constraints.txt | $(VENV)/bin/python
	$(INSTALL) -c constraints.txt -e .
	touch $@

$(VENV)/.installed-dev: setup.cfg constraints.txt | $(VENV)/bin/python
	$(INSTALL) -c constraints.txt -e ".[dev]"
	touch $@ $(VENV)/.installed
