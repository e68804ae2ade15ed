"""Writing the output directory, reading its graph files, and recovery from a killed process."""

import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from recausal import InputError, discover
from recausal.cli import main
from recausal.output import files
from recausal.readers.edge_lists import read_edges
from tests.output.helpers import run_discover_command

pytestmark = pytest.mark.xdist_group("effects")


class SimulatedKill(BaseException):
    pass


def read_directory(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def test_format_1_directory_is_replaced_except_for_files_that_it_cannot_have_written(table):
    result = discover(table)
    Path("result").mkdir()
    Path("result/run.json").write_text(json.dumps({"bootstrap": 0, "versions": {"recausal": "0.1.0"}}))
    for filename in ("edges.csv", "frequencies.csv", "graph.svg"):
        Path("result", filename).write_text("earlier")

    with pytest.raises(InputError, match=r"would overwrite result/graph\.svg"):
        result.save("result")
    Path("result/graph.svg").unlink()
    for _ in range(2):
        result.save("result")

    assert Path("result/edges.csv").read_text().startswith("cause")
    assert Path("result/frequencies.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    "content",
    [
        "from,to\nrain,soil\nsoil,crop\n",
        "Source\tTarget\tweight\nrain\tsoil\t2\nsoil\tcrop\t3\n",
        "crop,rain,soil\n0,0,0\n0,0,1\n1,0,0\n",
        ",crop,rain,soil\nrain,0,0,-0.4\nsoil,1.5,0,0\ncrop,0,0,0\n",
        '"rain" "soil" "crop"\n"rain" FALSE TRUE FALSE\n"soil" FALSE FALSE TRUE\n"crop" FALSE FALSE FALSE\n',
    ],
)
def test_edge_lists_and_adjacency_matrices_are_read_as_the_same_graph(content):
    Path("graph.csv").write_text(content)

    assert sorted(read_edges(Path("graph.csv"))) == [("rain", "soil", True), ("soil", "crop", True)]


def test_written_adjacency_matrix_and_edge_list_are_the_same_graph(table, capsys):
    table.rename(columns={"hub": "cause", "down": "effect"}).to_csv("table.csv", index=False)

    assert run_discover_command("--outcomes", "weak") == 0
    assert main(["score", "result/adjacency.csv", "result/edges.csv"]) == 0

    assert re.search(r"(?m)^shd +0$", capsys.readouterr().out)
    assert len(read_edges(Path("result/adjacency.csv"))) == 3


@pytest.mark.parametrize("completed_rename_count", [0, 1, 2, 7, 12])
def test_killed_write_leaves_the_old_files_or_is_completed_by_the_next_run(completed_rename_count, table, monkeypatch):
    discover(table, "pc", bootstrap=2, jobs=1).save("result")
    old_contents = read_directory("result")
    new_result = discover(table.iloc[:, 1:], "pc")
    allowed_renames = iter(range(completed_rename_count))

    def add_simulated_kill(rename):
        def rename_or_kill(*paths):
            if next(allowed_renames, None) is None:
                shutil.copytree("result", "killed")
                raise SimulatedKill
            return rename(*paths)

        return rename_or_kill

    with monkeypatch.context() as patch, pytest.raises(SimulatedKill):
        for method_name in ("rename", "replace"):
            patch.setattr(Path, method_name, add_simulated_kill(getattr(Path, method_name)))
        new_result.save("result")
    files.validate_output_directory(Path("killed"), files.STANDARD_FILENAMES)

    new_contents = {
        filename: content.encode() if isinstance(content, str) else content
        for filename, content in files.render_files(new_result).items()
    }
    assert read_directory("killed") == (new_contents if completed_rename_count else old_contents)


def test_bootstrap_workers_exit_when_the_parent_is_killed():
    timeout_seconds = 30
    options = ["discover", "table.csv", "--out", "result", "--method", "pc", "--bootstrap", "9999", "--jobs", "2"]
    with subprocess.Popen([sys.executable, "-m", "recausal", *options], stderr=subprocess.DEVNULL) as parent:
        while sum(sum(child.cpu_times()) > 0.5 for child in psutil.Process(parent.pid).children()) < 2:
            assert parent.poll() is None
            time.sleep(0.1)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()

    def list_running_children():
        return [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]

    deadline = time.monotonic() + timeout_seconds
    while list_running_children() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not list_running_children()
