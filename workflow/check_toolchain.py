"""Run by `make setup` under any Python 3: exits with a message unless this interpreter can build the environment."""

import os
import shlex
import shutil
import sys
import sysconfig

required_version = sys.argv[1]
if sys.version_info < tuple(map(int, required_version.split("."))):
    sys.exit(
        f"recausal needs Python {required_version} or later, and {sys.executable} is {sys.version.split()[0]}. "
        f"Set PYTHON, as in: make setup PYTHON=/path/to/python{required_version}"
    )
compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
if not shutil.which(compiler):
    sys.exit(
        f"Snakemake's dependency `immutables` is built from source, and the C compiler {compiler!r} is missing. "
        "Install it (Debian: apt install build-essential; macOS: xcode-select --install), or set CC to its path."
    )
