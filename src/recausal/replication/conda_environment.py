"""The conda environment of the workflow's jobs, for `snakemake --sdm conda`."""

import hashlib
import shutil
from pathlib import Path


def write_locked_environment(project_directory: Path, output_directory: Path) -> str:
    """Copy workflow/envs with the checksum of requirements.lock in its environment file, and return that file's path.

    Snakemake rebuilds an environment only when its file or its post-deploy script changes.
    """
    lock_checksum = hashlib.sha256((project_directory / "requirements.lock").read_bytes()).hexdigest()
    source_directory = project_directory / "workflow/envs"
    files = {path.name: path.read_text("utf-8") for path in source_directory.glob("jobs.*")}
    files["jobs.yaml"] += f"# SHA-256 of requirements.lock: {lock_checksum}\n"
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = output_directory / name
        if not path.exists() or path.read_text("utf-8") != content:  # A cluster's jobs read these concurrently.
            path.write_text(content, "utf-8")
            shutil.copymode(source_directory / name, path)
    return str((output_directory / "jobs.yaml").resolve())
