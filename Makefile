PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
READY := .venv/.ready
OTHER := .venv/other

.PHONY: setup other-python lint demo lab site bench test

setup: $(READY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gridlab needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[site,test]'
	@touch $@

# A test compares marks on the oldest Python that gridlab supports and the newest. This is the one that .venv is not.
other-python: | $(BIN)/pip
	@test $(OTHER)/.ready -nt pyproject.toml && test $(OTHER)/.ready -nt constraints.txt || { \
	version=$$($(BIN)/python -c 'import sys; print("3.11" if sys.version_info >= (3, 14) else "3.14")'); \
	rm -rf $(OTHER); \
	{ python$$version -m venv $(OTHER) 2>/dev/null || \
	  { rm -rf $(OTHER); micromamba create --quiet --yes --prefix "$(CURDIR)/$(OTHER)" --channel conda-forge python=$$version pip; }; } && \
	$(OTHER)/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable . && \
	touch $(OTHER)/.ready || echo "Without python$$version or micromamba, marks are not compared across versions of Python."; }

demo: $(READY)
	$(BIN)/gridlab demo

lab: $(READY)
	$(BIN)/gridlab release
	$(BIN)/jupyter-lab

site: $(READY)
	$(BIN)/gridlab release
	$(BIN)/gridlab site --output site
	$(BIN)/python -m http.server $(PORT) --bind localhost --directory site

bench: $(READY)
	$(BIN)/python benchmarks/grading.py
	$(BIN)/python benchmarks/profile_grading.py --students 50
	$(BIN)/python benchmarks/redraw.py
	$(BIN)/python benchmarks/waits.py
	$(BIN)/python benchmarks/desk.py
	$(BIN)/python benchmarks/sync.py

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Hundreds of Pythons are started, and without bytecode each would compile it all again.
test: lint other-python
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder \
		--max-worker-restart 0 --nbval-lax source tests
