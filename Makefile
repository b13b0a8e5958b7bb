# Every target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1

.PHONY: demo test lint venv

demo: .venv/has-core
	$(BIN)/stackbike demo

test: .venv/has-test
	$(ONE_THREAD) $(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy stackbike
	$(BIN)/lint-imports

venv: $(BIN)/pip

# pip is the last thing that venv writes, so a broken attempt is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "stackbike needs Python 3.11 or newer, and $(PYTHON) is not." \
			"Install one and name it: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml | venv
	@echo "Installing stackbike and its libraries into .venv. The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/has-test .venv/has-dev: .venv/has-%: .venv/has-core
	$(INSTALL) ".[$*]"
	@touch $@
