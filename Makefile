# Every target sets up .venv by itself. Pass options with ARGS, as in: make test ARGS='-k race'
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
NODES := $(BIN)/python -m tests.nodes
# The tests start kfleet hundreds of times, and should not compile it each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: generate demo test test-e2e test-offline test-full test-oldest bench chaos lint format
.PHONY: nodes nodes-shell nodes-down test-nodes

demo: $(READY)
	$(BIN)/kfleet demo $(ARGS)

# The end-to-end tests spend much of their time waiting, so the others run beside them.
# Real nodes come afterwards, and have the machine to themselves.
test: $(READY)
	@.ci/install-chromium
ifdef ARGS
	$(BIN)/python -m pytest $(ARGS)
else
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-e2e test-offline; \
	result=$$?; $(NODES) --if-possible test --durations=5 && exit $$result
endif

test-e2e: $(READY)
	$(BIN)/python -m pytest tests/e2e --durations=15

test-offline: $(READY)
	@log=$$(mktemp); $(BIN)/python -m pytest --ignore=tests/e2e -p no:cacheprovider >$$log 2>&1; \
	result=$$?; cat $$log; rm $$log; exit $$result

test-full: $(READY)
	@.ci/install-chromium
	$(BIN)/python -m pytest -m '' $(ARGS)
ifndef ARGS
	$(NODES) --if-possible test -m ''
	@$(MAKE) --no-print-directory test-oldest
endif

# The end-to-end tests on the oldest Kubernetes that a manager and a worker may run.
test-oldest: $(READY)
	@.ci/install-chromium
	KFLEET_TEST_OLDEST=1 $(BIN)/python -m pytest -m '' $(or $(ARGS),tests/e2e)

# A fleet with real kubelets and containers. `test-nodes` uses the one that is up, or starts its own.
nodes: $(READY)
	$(NODES) up

nodes-shell: $(READY)
	@$(NODES) shell $(ARGS)

nodes-down: $(READY)
	$(NODES) down

test-nodes: $(READY)
	$(NODES) test $(ARGS)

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
