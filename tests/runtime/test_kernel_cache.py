import os
import subprocess
import sys

import pytest

HASH_KERNEL_SCRIPT = """
from recausal.data.row_hashing import combine_hashes
import numpy as np, numba.core.caching, sys

def raise_disk_full(*_):
    raise OSError(28, "No space left on device")

if "--disk-full" in sys.argv:
    numba.core.caching.IndexDataCacheFile._save_data = raise_disk_full
print(combine_hashes(np.zeros(2, np.uint64), np.arange(2, dtype=np.int32)), combine_hashes.stats.cache_path)
"""

ADD_KERNEL_MODULE = """
from recausal.runtime.jit import jit_entry
from kernel_constants import OFFSET

@jit_entry
def add_offset(value):
    return value + OFFSET
"""


def run_hash_kernel(*arguments, **environment):
    """Return the printed result and the cache directory of a kernel in a new process."""
    command = [sys.executable, "-c", HASH_KERNEL_SCRIPT, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True).rsplit(maxsplit=1)


def test_kernel_runs_with_unwritable_cache_and_cache_directory_depends_on_processor(tmp_path):
    regular_file = tmp_path / "file"
    regular_file.touch()

    expected, native_directory = run_hash_kernel("--disk-full", NUMBA_CACHE_DIR=str(tmp_path))
    uncached_result, invalid_directory = run_hash_kernel(NUMBA_CACHE_DIR=str(regular_file / "cache"))
    generic_result, generic_directory = run_hash_kernel(NUMBA_CACHE_DIR=str(tmp_path), NUMBA_CPU_NAME="generic")

    assert uncached_result == generic_result == expected
    assert invalid_directory == "None"
    assert generic_directory != native_directory


@pytest.fixture
def run_add_kernel(tmp_path):
    """A function that calls a small kernel in a new process, and returns its result and its cache hit count."""
    (tmp_path / "add_kernel.py").write_text(ADD_KERNEL_MODULE)
    (tmp_path / "kernel_constants.py").write_text("OFFSET = 1\n")
    code = "from add_kernel import add_offset; print(add_offset(1), sum(add_offset.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run_subprocess():
        output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    return run_subprocess


def zero_middle_bytes(content):
    middle = len(content) // 2
    return content[:middle] + bytes(64) + content[middle + 64 :]


@pytest.mark.parametrize(
    ("suffix", "corrupt_content"),
    [("nbi", lambda _: b""), ("nbc", lambda content: content[:50]), ("nbc", zero_middle_bytes)],
    ids=["empty index", "truncated data", "overwritten data"],
)
def test_corrupt_cache_file_is_recompiled_and_repaired(run_add_kernel, tmp_path, suffix, corrupt_content):
    run_add_kernel()
    (path,) = tmp_path.glob(f"cache/**/*.{suffix}")
    path.write_bytes(corrupt_content(path.read_bytes()))

    assert run_add_kernel() == (2, 0)
    assert run_add_kernel() == (2, 1)


def test_edited_dependency_is_recompiled_and_stale_entries_are_removed(run_add_kernel, tmp_path):
    run_add_kernel()
    (installation_directory,) = tmp_path.glob("cache/*")
    (installation_directory / "recausal.deleted_module").mkdir()
    (installation_directory / "recausal.runtime.seeds").mkdir()
    (tmp_path / "kernel_constants.py").write_text("OFFSET = 10\n")

    assert run_add_kernel() == (11, 0)
    assert len(list(tmp_path.glob("cache/**/*.nbi"))) == 1
    assert not (installation_directory / "recausal.deleted_module").exists()
    assert (installation_directory / "recausal.runtime.seeds").exists()
