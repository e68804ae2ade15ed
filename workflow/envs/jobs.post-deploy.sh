#!/usr/bin/env bash
# Snakemake runs this in the project's root, once it has built the environment.
set -euo pipefail
"$CONDA_PREFIX/bin/python" -m pip install --constraint requirements.lock --editable '.[workflow]'
