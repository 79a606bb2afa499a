# `make demo`, `make test` and `make docs` build their own environment. Choose its Python with PYTHON=/path/to/python.
VENV ?= .venv
BIN := $(VENV)/bin

# Each name is tried among pyenv's versions, most of which .python-version hides, and then on the PATH.
NAMES := python3.11 python3.12 python3.10 python3.14 python3.15 python3.13 python3 python
PYENV_BINS = $(addsuffix /versions/*/bin,$(shell pyenv root 2>/dev/null))
CANDIDATES = $(or $(PYTHON),$(foreach name,$(NAMES),$(wildcard $(addsuffix /$(name),$(PYENV_BINS))) $(name)))

# A Python without ensurepip, such as Debian's without python3-venv, cannot build an environment.
HAS_DGL := import ensurepip, sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))
SUPPORTED := import ensurepip, sys; sys.exit(sys.version_info < (3, 10))

.PHONY: demo test lint docs clean

demo: $(VENV)/.installed
	@$(BIN)/dgl-slr demo

# The test files are shared among processes, whose waiting threads must then leave the cores to the others.
test: lint
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Sphinx writes a page for each public name into docs/api, and would keep those of names that are gone.
docs: $(VENV)/.installed-docs
	rm -rf docs/api
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs/site --doctree-dir build/doctrees . build/docs
	@echo "The manual is in build/docs/index.html"

clean:
	rm -rf .venv build dist docs/api *.egg-info .mypy_cache .pytest_cache .ruff_cache

# A Python that has DGL comes first. On a later one, the tests that need DGL are skipped.
$(VENV)/.created:
	@for condition in '$(HAS_DGL)' '$(SUPPORTED)'; do \
		for python in $(CANDIDATES); do \
			if $$python -c "$$condition" 2>/dev/null; then $$python -m venv $(VENV) && touch $@; exit; fi; \
		done; \
	done; \
	echo "dgl_slr needs Python 3.10 or later, with venv. Install one, then run: make demo PYTHON=/path/to/python" >&2; \
	exit 1

$(VENV)/.installed: $(VENV)/.created setup.cfg constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.created setup.cfg constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-docs: $(VENV)/.created setup.cfg constraints.txt
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[docs]'
	@touch $@ $(VENV)/.installed
