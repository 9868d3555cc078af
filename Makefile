# Every target sets up .venv by itself. Pass options with ARGS, as in: make test ARGS='-k race'
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: generate demo test test-full bench chaos lint format

demo: $(READY)
	$(BIN)/kfleet demo $(ARGS)

test: $(READY)
	@.ci/install-chromium
	$(BIN)/python -m pytest $(ARGS)

test-full: $(READY)
	@.ci/install-chromium
	$(BIN)/python -m pytest -m '' $(ARGS)

bench: $(READY)
	$(BIN)/python -m tests.bench $(ARGS)

chaos: $(READY)
	$(BIN)/python -m tests.chaos $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-logo

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

generate: $(READY)
	$(BIN)/python -m deploy.generate

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("kfleet needs Python 3.11 or later; name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements-dev.txt --editable '.[sandbox]'
	touch $@
