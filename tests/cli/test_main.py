"""Exit statuses, signals and import costs of the `recausal` process."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from recausal.cli import main

DISCOVER_ARGUMENTS = ["discover", "table.csv", "--out", "output"]
DISCOVER_COMMAND = [sys.executable, "-m", "recausal", *DISCOVER_ARGUMENTS]


def read_output_files():
    return {path.name: path.read_bytes() for path in Path("output").iterdir()}


def get_child_cpu_seconds(process):
    return sum(sum(child.cpu_times()) for child in psutil.Process(process.pid).children())


@contextmanager
def start_interruptible_process(command):
    """Start `command` with the default SIGINT action, since the children of a background shell job ignore SIGINT."""
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True, "preexec_fn": restore_sigint}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_closed_stdout_gives_no_traceback_and_output_is_written():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)

    process = subprocess.run([*DISCOVER_COMMAND, "--quiet"], stdout=write_descriptor, stderr=subprocess.PIPE, text=True)

    os.close(write_descriptor)
    assert (process.returncode, process.stderr) == (0, "")
    assert Path("output/report.html").exists()


def test_sigint_stops_workers_and_keeps_previous_output():
    assert main(DISCOVER_ARGUMENTS) == 0
    previous_files = read_output_files()

    with start_interruptible_process([*DISCOVER_COMMAND, "--bootstrap", "9999", "--jobs", "2"]) as process:
        while "Bootstrap" not in process.stderr.readline():
            assert process.poll() is None
        while get_child_cpu_seconds(process) < 4:
            assert "%" in process.stderr.readline()
        workers = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        _, stderr = process.communicate(timeout=30)

    assert "Traceback" not in stderr
    assert process.returncode == 130
    assert read_output_files() == previous_files
    time.sleep(0.5)
    assert not [worker for worker in workers if worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize(
    "failing_function",
    ["recausal.models.families.post_nonlinear.response.allocate_chunks", "recausal.output.files.render_report"],
)
def test_memory_error_exits_with_message_and_writes_nothing(failing_function, monkeypatch, capsys):
    monkeypatch.setattr(failing_function, lambda *_: np.empty(2**58))

    assert main([*DISCOVER_ARGUMENTS, "--quiet"]) == 2

    assert capsys.readouterr().err.startswith("recausal: The machine ran out of memory.")
    assert not Path("output").exists()


def test_table_larger_than_available_memory_exits_before_allocation(monkeypatch, capsys):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=100_000))

    assert main([*DISCOVER_ARGUMENTS, "--quiet"]) == 2
    assert "ran out of memory" in capsys.readouterr().err


def list_imported_modules(statement):
    code = f"import sys, recausal.cli; {statement}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_argument_parser_imports_no_numerical_library():
    module_names = list_imported_modules("recausal.cli.build_argument_parser()")

    assert "argparse" in module_names
    assert not {"numpy", "pandas", "numba", "torch"} & module_names


def test_score_command_does_not_import_plotting_or_estimators():
    Path("edges.csv").write_text("cause,effect\na,b\n")

    module_names = list_imported_modules("recausal.cli.main(['score', 'edges.csv', 'edges.csv'])")

    assert "pandas" in module_names
    assert not {"matplotlib", "sklearn", "recausal.api"} & module_names
