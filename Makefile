PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo install test test-full lint format bench

demo: .venv/.site
	$(BIN)/python manage.py demo --port $(PORT)

install: .venv/.site

test: .venv/.dev
	$(BIN)/pytest -m "not full" -n 2

test-full: .venv/.models
	$(BIN)/pytest -m full
	$(BIN)/python -m tests.on_postgres tests/sischallenge -m "not full and not process"

lint: .venv/.models
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.models
	$(INSTALL) -e ".[bench]"
	$(BIN)/python -m benchmarks $(BENCH)

format: .venv/.dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.site: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv ..."
	$(INSTALL) -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the tools for development ..."
	$(INSTALL) -e ".[dev]"
	$(INSTALL) --no-deps trackeval # its desktop OpenCV would overwrite ours, and needs libGL
	@touch $@ .venv/.site

.venv/.models: .venv/.dev
	@echo "Installing PyTorch and the networks' libraries into .venv ..."
	$(INSTALL) -e ".[models,yolo]" lap # which the tests of ByteTrack need for ultralytics' tracker
	@touch $@
