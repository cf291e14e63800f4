PYTHON ?= python$(shell cat .python-version)
PORT ?= 8000
VENV := .venv
WORKERS := 2
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile -c constraints.txt
# pip would compile on one core. Like pip, this passes over files that are not valid Python.
COMPILE := $(BIN)/python -m compileall -qq -j0 $(VENV)/lib baseline benchmarks evaluator recordings sischallenge || true

.PHONY: demo install test test-full test-slow test-postgres test-bounds lint format bench

demo: $(VENV)/.site
	$(BIN)/python manage.py demo --port $(PORT)

install: $(VENV)/.site

test: $(VENV)/.dev
	$(BIN)/pytest -m "not full and not slow" -n $(WORKERS) --dist worksteal

test-full: test-slow test-postgres

# PyTorch's threads would wait for one another, on cores that the other workers need.
test-slow: $(VENV)/.models
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "full or slow" -n $(WORKERS) --dist loadfile

test-postgres: $(VENV)/.dev
	$(BIN)/python -m tests.on_postgres tests/sischallenge -m "not full" -n $(WORKERS)

# Numba's cache does not tell kernels with checks from those without, so these have their own.
test-bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR="$(abspath $(VENV))/checked-kernels" \
		$(BIN)/pytest tests/evaluator -m "not full" -k "hypothesis or test_fuzz" -n $(WORKERS)

lint: $(VENV)/.models
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.models
	$(INSTALL) -e ".[bench]"
	$(INSTALL) --no-deps vos-benchmark # as for TrackEval
	@$(COMPILE)
	$(BIN)/python -m benchmarks $(BENCH)

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.site: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV) ..."
	$(INSTALL) -e .
	@$(COMPILE)
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), with the tools for development ..."
	$(INSTALL) -e ".[dev]"
	$(INSTALL) --no-deps trackeval # its desktop OpenCV would overwrite ours, and needs libGL
	@$(COMPILE)
	@touch $@ $(VENV)/.site

$(VENV)/.models: $(VENV)/.dev
	@echo "Installing PyTorch and the networks' libraries into $(VENV) ..."
	$(INSTALL) -e ".[models,yolo]" lap # which the tests of ByteTrack need for ultralytics' tracker
	@$(COMPILE)
	@touch $@
