"""The files that build the project's environments."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from recausal.replication.conda_environment import write_locked_environment

ROOT = Path(__file__).parents[1]
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()


def check_toolchain(version, **environment):
    command = [sys.executable, ROOT / "workflow/check_toolchain.py", version]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_old_python_is_rejected_with_the_required_version():
    process = check_toolchain("3.99")

    assert process.returncode == 1
    assert "needs Python 3.99" in process.stderr


@pytest.mark.parametrize(("compiler", "expected_status"), [("no-such-compiler -pthread", 1), ("sh", 0)])
def test_missing_c_compiler_is_rejected_by_name(compiler, expected_status):
    process = check_toolchain(PYTHON_VERSION, CC=compiler)

    assert process.returncode == expected_status
    assert ("C compiler 'no-such-compiler' is missing" in process.stderr) == bool(expected_status)


@pytest.mark.parametrize("name", ["pyproject.toml", "environment.yml", "workflow/envs/jobs.yaml"])
def test_environment_file_requires_the_project_python(name):
    assert re.search(r'python(?:=| = ">=)([\d.]+)', (ROOT / name).read_text())[1] == PYTHON_VERSION


def test_lock_pins_every_dependency_within_its_bounds_and_has_no_url():
    lines = (ROOT / "requirements.lock").read_text().splitlines()[1:]
    locked_versions = dict(re.fullmatch(r"([\w-]+)==([\w.]+)(?: ;.*)?", line).groups() for line in lines)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, group):
            assert locked_versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_conda_environment_file_changes_with_the_lock(tmp_path):
    shutil.copytree(ROOT / "workflow/envs", tmp_path / "workflow/envs")
    contents = []
    for lock in ("numpy==1", "numpy==1", "numpy==2"):
        (tmp_path / "requirements.lock").write_text(lock)
        contents.append(Path(write_locked_environment(tmp_path, tmp_path / "output")).read_text())

    assert contents[0] == contents[1] != contents[2]
    assert (tmp_path / "output/jobs.post-deploy.sh").exists()
