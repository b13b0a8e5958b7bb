# Every target sets up what it needs in .venv. Choose the interpreter with PYTHON=python3.12.
PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv/oldest
PIP_INSTALL := python -m pip install --quiet --disable-pip-version-check
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1
PYTEST := pytest -n auto --maxprocesses 4
# Between them, these call every library in little time.
QUICK_TESTS := calendars.py regress.py report_trips.py tables.py task_loading.py times.py \
	trip_counts.py trip_weather.py contract.py::test_predictions_repeat_and_follow_the_past \
	stored_workspaces.py::test_once_used_a_format_1_run_notices_any_change \
	manual.py::test_the_python_example_runs tuning.py::test_trials_are_a_total_and_a_rerun_resumes

.PHONY: demo test test-oldest lint venv

demo: .venv/has-core
	$(BIN)/stackbike demo

test: .venv/has-test
	$(ONE_THREAD) $(BIN)/$(PYTEST)

test-oldest: $(OLDEST)/has-test
	$(ONE_THREAD) $(OLDEST)/bin/$(PYTEST) $(QUICK_TESTS:%=tests/test_%)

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
	$(BIN)/$(PIP_INSTALL) --editable .
	@touch $@

.venv/has-test .venv/has-dev: .venv/has-%: .venv/has-core
	$(BIN)/$(PIP_INSTALL) --editable ".[$*]"
	@touch $@

# A second environment, with each library at its lower bound in pyproject.toml.
$(OLDEST)/has-test: pyproject.toml | venv
	$(BIN)/python -m venv --clear $(OLDEST)
	sed -n 's/^    "\([a-z0-9-]*\)>=\([0-9.]*\)".*/\1==\2/p' $< > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/$(PIP_INSTALL) --constraint $(OLDEST)/bounds.txt --editable ".[test]"
	@touch $@
