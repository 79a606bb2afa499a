# `make demo` and `make test` build their own environment. Choose its Python with PYTHON=/path/to/python.
VENV ?= .venv
BIN := $(VENV)/bin
SUPPORTED := import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))

.PHONY: demo test lint clean

demo: $(VENV)/.installed
	@$(BIN)/dgl-slr demo

test: lint
	$(BIN)/pytest

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf .venv build dist *.egg-info .mypy_cache .pytest_cache .ruff_cache

$(VENV)/.created:
	@for python in $(or $(PYTHON),python3.11 python3.12 python3.10 python3 python); do \
		if $$python -c '$(SUPPORTED)' 2>/dev/null; then $$python -m venv $(VENV) && touch $@; exit; fi; \
	done; \
	echo "dgl_slr needs Python 3.10, 3.11 or 3.12. Install one, then run: make demo PYTHON=/path/to/python" >&2; \
	exit 1

$(VENV)/.installed: $(VENV)/.created setup.cfg constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.created setup.cfg constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ $(VENV)/.installed
