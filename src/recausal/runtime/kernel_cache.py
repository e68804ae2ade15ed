"""The directories that hold compiled kernels: `<root>/<installation and processor>/<module>/<source digest>`."""

import hashlib
import shutil
from functools import cache
from pathlib import Path

import numba
from platformdirs import user_cache_path

from recausal.runtime.numba_internals import get_target_processor
from recausal.runtime.source_dependencies import PACKAGE_DIRECTORY, find_source_files


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def get_cache_directory(module_name: str) -> Path:
    """Return the cache directory for the current sources of a module and of all that it imports."""
    root = Path(numba.config.CACHE_DIR or user_cache_path("recausal"))
    # A cluster's nodes share directories, and would overwrite each other's entries in numba's index.
    installation_digest = _compute_digest(repr((PACKAGE_DIRECTORY, get_target_processor())).encode())
    # numba checks only a kernel's own file, and would keep running old copies of the functions that it imports.
    source_digest = _compute_digest(b"".join(path.read_bytes() for path in find_source_files(module_name)))
    return root / installation_digest / module_name / source_digest


def remove_stale_entries(cache_directory: Path) -> None:
    """Remove the entries of earlier sources of this module, and those of modules that no longer exist."""
    module_directory = cache_directory.parent
    stale_directories = [path for path in module_directory.iterdir() if path != cache_directory]
    for path in module_directory.parent.glob(f"{PACKAGE_DIRECTORY.name}.*"):
        if not PACKAGE_DIRECTORY.parent.joinpath(*path.name.split(".")).with_suffix(".py").exists():
            stale_directories.append(path)
    for path in stale_directories:
        shutil.rmtree(path, ignore_errors=True)
