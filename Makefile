PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(if $(shell command -v python$(PYTHON_VERSION)),python$(PYTHON_VERSION),python3)
PEER_PYTHON ?= 3.14
CORES ?= all
# Resolved before .venv is added to PATH, so that a broken .venv is not used to rebuild itself.
INTERPRETER := $(or $(shell command -v "$(PYTHON)"),$(PYTHON))
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
INSTALL := $(BIN)/uv pip install --quiet --python .venv --constraints requirements.lock --build-constraints requirements.lock
FITTED_CALIBRATION := results/evaluation/calibration.json
PACKAGED_CALIBRATION := src/recausal/methods/auto/calibration.json

.PHONY: setup torch quick replicate data redraw verify publish refresh evaluate calibrate sensitivity test lint bench lock notebook oldest

setup: .venv/installed

torch: .venv/installed-torch

# A .venv without this file is incomplete or has another Python, and is recreated.
.venv/python-$(PYTHON_VERSION):
	@"$(INTERPRETER)" workflow/check_toolchain.py $(PYTHON_VERSION)
	"$(INTERPRETER)" -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv
	touch $@

.venv/installed: .venv/python-$(PYTHON_VERSION) requirements.lock pyproject.toml
	$(INSTALL) --editable '.[workflow,slurm,dev]' uv
	touch $@

# PyTorch takes gigabytes, and only the tests, the benchmarks and a few options of AbPNL use it.
.venv/installed-torch: .venv/installed
	$(INSTALL) torch
	touch $@

quick: setup
	$(BIN)/snakemake --cores $(CORES) --configfile config/quick.yaml

replicate: setup
	$(BIN)/snakemake --cores $(CORES)

data redraw verify publish refresh: setup
	$(BIN)/snakemake --cores $(CORES) $@

sensitivity: setup
	$(BIN)/snakemake --cores $(CORES) sensitivity --configfile config/sensitivity.yaml

lint: torch
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakemake --lint

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# flopsearch and pgmpy do not run on the project's Python, so the third-party baselines have a separate environment.
.venv-peers/installed: benchmarks/peers.txt benchmarks/peer-overrides.txt | setup
	@$(BIN)/uv venv --quiet --clear --no-project --no-python-downloads --python "$(PEER_PYTHON)" .venv-peers || \
	    { echo "The third-party baselines need Python 3.14. Install it, or set its path: make PEER_PYTHON=/path/to/python3.14" >&2; exit 1; }
	$(BIN)/uv pip install --quiet --python .venv-peers --requirements $< --overrides benchmarks/peer-overrides.txt
	touch $@

evaluate: setup .venv-peers/installed
	$(BIN)/snakemake --cores $(CORES) evaluate --configfile config/evaluate.yaml

# An identical file is not copied, because a new modification time would rerun every fit of `auto`.
calibrate: setup
	$(BIN)/snakemake --cores $(CORES) $(FITTED_CALIBRATION) --configfile config/evaluate.yaml
	cmp -s $(FITTED_CALIBRATION) $(PACKAGED_CALIBRATION) || cp $(FITTED_CALIBRATION) $(PACKAGED_CALIBRATION)

bench: torch .venv-peers/installed
	$(BIN)/python -m benchmarks $(ONLY)

notebook: setup
	$(INSTALL) jupyterlab
	$(BIN)/jupyter lab $(ARGS)

# Tests a built wheel with each direct dependency at its lower bound, in a clean environment.
oldest: setup
	PYTHON="$(INTERPRETER)" tests/install/run.sh oldest

lock: .venv/python-$(PYTHON_VERSION)
	(echo '# The latest compatible release of every package, from `make lock`.' && \
	 $(BIN)/uv pip compile --universal --all-extras --group tools --no-header --no-annotate pyproject.toml) > .venv/lock
	mv .venv/lock requirements.lock
