PINNED := $(shell cat .python-version)
PYTHON ?= python$(PINNED)
FOUND := $(shell $(PYTHON) -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)
# An environment of another Python version lacks this file, so it is made again.
PIP := bin/pip$(or $(FOUND),$(PINNED))
VENV ?= .venv
PEERS := .venv-peers
BIN := $(VENV)/bin

.PHONY: demo test types unit-tests peers

demo: $(VENV)/.run
	$(BIN)/jaxintent demo

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(MAKE) --jobs 2 --output-sync types unit-tests

# With no cache mypy takes minutes on one core, so it runs beside pytest.
types:
	$(BIN)/mypy

unit-tests:
	$(BIN)/pytest --numprocesses 2 --dist loadfile

peers: $(PEERS)/.installed

$(VENV)/$(PIP) $(PEERS)/$(PIP): %/$(PIP):
	$(if $(FOUND),,$(error $(PYTHON) does not run here. Get it with `uv python install $(PINNED)`, \
	  with `pyenv install $(PINNED)` or from python.org, or give its path as PYTHON=))
	$(PYTHON) -m venv $(if $(wildcard $*/pyvenv.cfg),--clear) $*

$(VENV)/.run: pyproject.toml $(VENV)/$(PIP)
	$(BIN)/pip install --quiet --editable ".[entities]"
	touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/$(PIP)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

$(PEERS)/.installed: benchmarks/peer_requirements.txt $(PEERS)/$(PIP)
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@
