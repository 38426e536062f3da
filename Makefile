# Each target sets up what it needs: a virtual environment in .venv, with the pinned dependencies.
PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/hagglegym train market --out $(RUN)
	$(BIN)/hagglegym evaluate market $(RUN) last_tick sniper --seed 1

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile -m "not (install or cluster or ecosystem)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(GAMES)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hagglegym needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
