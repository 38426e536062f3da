# Each target sets up what it needs: a virtual environment in .venv, with the pinned dependencies.
PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test lint ecosystem bench

demo: .venv/installed
	$(BIN)/hagglegym train market --out $(RUN)
	$(BIN)/hagglegym evaluate market $(RUN) last_tick sniper --seed 1

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile -m "not (slow or install or cluster or ecosystem)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# RLlib needs an older Gymnasium, so these libraries go into a layer of their own over .venv.
ecosystem: .venv/installed
	$(BIN)/python -m venv --without-pip .venv/ecosystem
	$(BIN)/python -c 'import site; print(f"import site; site.addsitedir({site.getsitepackages()[0]!r})")' \
		> "$$(echo .venv/ecosystem/lib/*/site-packages)/below.pth"
	.venv/ecosystem/bin/python -m pip install --quiet "ray[rllib]==2.61.0" torchrl supersuit
	.venv/ecosystem/bin/python -m pytest -n 2 tests/test_ecosystem.py

bench: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(GAMES)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hagglegym needs Python 3.11 or later: set PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@
