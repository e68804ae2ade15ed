#!/usr/bin/env bash
# Installs the package in a clean environment, and runs the README's example and each method and reader in it.
#   run.sh          from a built wheel
#   run.sh oldest   from a built wheel, with each direct dependency at its lower bound
#   run.sh git      from the last commit, by a git+file:// address
# PYTHON names the interpreter.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"${PYTHON:-python3}" -m venv clean
export PATH="$scratch/clean/bin:$PATH" NUMBA_CACHE_DIR="$scratch/kernels"
unset PYTHONPATH
touch bounds.txt
if [ "${1:-}" = oldest ]; then
    sed -n '/^dependencies = \[/,/^\]/s/ *"\(.*\)>=\([^,]*\).*",/\1==\2/p' "$root/pyproject.toml" > bounds.txt
fi
if [ "${1:-}" = git ]; then
    package="git+file://$root"
else
    pip wheel --quiet --no-deps "$root"
    package=$(echo recausal-*.whl)
fi
pip install --quiet --constraint bounds.txt "$package" openpyxl
python --version
pip freeze | grep -iE '^(pandas|numpy|numba)=='
python "$root/tests/install/examples.py"
