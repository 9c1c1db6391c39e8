# Needs only Python 3.14. Everything is installed into .venv and .tools.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.lock

# Without stored bytecode, every process would spend ten more seconds on its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test tools kernels check install dev

run: install ## Serve on http://127.0.0.1:8000; ARGS="--port 8080" passes options on
	$(BIN)/mesoforge serve $(ARGS)

# As in the workers, idle BLAS threads must not spin on the other half's core.
test: dev ## ARGS="tests/service -x" passes options on
	$(MAKE) --jobs 2 tools kernels
	OPENBLAS_THREAD_TIMEOUT=12 $(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

tools: dev
	$(BIN)/python -m tests.support.install_tools

# Once, or each of the tests' workers would compile the same kernels at the same time.
kernels: dev
	TF_CPP_MIN_LOG_LEVEL=3 $(BIN)/python -c "from workers.tasks import reconstruction; reconstruction.warm_up()"

check: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed
dev: .venv/installed-dev

$(BIN)/uv:
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m ensurepip > /dev/null
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --group dev
	touch $@
