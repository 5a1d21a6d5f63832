# Every target builds .venv first. PYTHON=python3.12 chooses the Python that it is built from.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

# One thread in each test process, since there is a process on each core.
PYTEST := OPENBLAS_NUM_THREADS=1 TQDM_DISABLE=1 $(BIN)/python -m pytest
# A notebook's cells must stay together in one process.
LESSONS := -n auto --dist loadscope --nbval-current-env notebooks
TOOLS := $(CURDIR)/.venv/tools
CONDA ?= micromamba

.PHONY: setup lab test test-integration test-full test-gpu lint notebooks

setup: .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@

.venv/ready-%: .venv/ready
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

.venv/tools/ready: .venv/ready
	$(CONDA) create --yes --quiet --prefix "$(TOOLS)/rocm" -c conda-forge hip-runtime-amd=6.3.3
	$(CONDA) create --yes --quiet --prefix "$(TOOLS)/clang" -c conda-forge clang=22.1.0
	touch $@

lab: setup
	$(BIN)/python -m gemm_tutorial lab $(OPTIONS)

test: setup
	$(PYTEST) -n auto --dist worksteal tests
	GEMM_TUTORIAL_DEVICE=sim:mi300x $(PYTEST) $(LESSONS) --nbval --nbval-sanitize-with tests/nbval.cfg

# Linux only. Also needs a C compiler, Chromium and micromamba (or CONDA=conda) on the path.
test-integration: .venv/ready-dev .venv/ready-nvidia .venv/tools/ready
	GEMM_TUTORIAL_TEST_ROCM="$(TOOLS)/rocm" GEMM_TUTORIAL_TEST_CLANG="$(TOOLS)/clang/bin/clang" \
		$(PYTEST) -n auto --dist loadfile -m "integration and not full" tests

test-full: setup
	$(PYTEST) -n auto --dist worksteal -m "full and not integration and not gpu" tests
	GEMM_TUTORIAL_DEVICE=sim:mi355x $(PYTEST) $(LESSONS) --nbval-lax
	GEMM_TUTORIAL_DEVICE=sim:mi250x $(PYTEST) $(LESSONS) --nbval-lax

test-gpu: setup $(if $(shell command -v nvidia-smi),.venv/ready-nvidia)
	$(PYTEST) -m gpu tests

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs every lesson and saves its outputs.
notebooks: setup
	$(BIN)/python -m gemm_tutorial.course.refresh
