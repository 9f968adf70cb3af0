PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup demo lab site bench test

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gridlab needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[site,test]'
	@touch $@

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
	$(BIN)/python benchmarks/site.py
	$(BIN)/python benchmarks/desk.py

test: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@# Hundreds of commands are started. Where Python is told to write no bytecode, each would compile it all again.
	$(BIN)/python -m compileall -q lib
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --nbval-lax source tests
