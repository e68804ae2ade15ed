"""Run the manual's code blocks verbatim, and check the targets and options that it names."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recausal import Knowledge

pytestmark = pytest.mark.xdist_group("manual")
ROOT = Path(__file__).parents[1]


def read_code_blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"))


def generate_survey():
    """Return a table with the columns that the examples name."""
    names = ["age", "sex", "treatment", "school", "course", "skill", "income", "work", "health"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 9)).cumsum(axis=1), columns=names)
    return table.assign(school=table["school"] + 11, **(table[["sex", "treatment", "course", "work"]] > 0))


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """An empty current directory, with this interpreter's scripts on PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


@pytest.mark.parametrize("page", ["README.md", "docs/own-table.md", "docs/effects.md", "docs/likelihood.md"])
def test_page_examples_write_report_and_find_edges(page, working_directory):
    generate_survey().to_csv("survey.csv", index=False)

    for commands in read_code_blocks(page, "sh"):
        if commands.startswith("recausal"):
            subprocess.run(["bash", "-ec", commands], check=True)
            assert (working_directory / "output/report.html").exists()
    namespace = {}
    exec("\n".join(read_code_blocks(page, "python")), namespace)

    assert len(namespace["result"].edges)


def test_example_knowledge_file_gives_one_required_edge(tmp_path):
    knowledge_path = tmp_path / "knowledge.yaml"
    knowledge_path.write_text(read_code_blocks("docs/own-table.md", "yaml")[0])
    names = ["father's education", "siblings", "education", "occupation", "income"]

    assert Knowledge.from_source(knowledge_path).constraints(names).required.sum() == 1


def test_documented_make_targets_exist_in_makefile():
    manual = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    targets = re.search(r"\.PHONY:(.*)", (ROOT / "Makefile").read_text())[1].split()

    assert set(re.findall(r"`make (?:\w+=\w+ )?([a-z]+)", manual)) <= set(targets)


def test_documented_discover_options_match_help_text():
    help_text = subprocess.check_output([sys.executable, "-m", "recausal", "discover", "--help"], text=True)
    documented_options = re.findall(r"--[a-z-]+", (ROOT / "docs/own-table.md").read_text("utf-8"))

    assert set(re.findall(r"--[a-z][a-z-]+", help_text)) - {"--help"} == set(documented_options) - {"---"}


def test_audit_example_reproduces_published_graph(monkeypatch):
    monkeypatch.chdir(ROOT)
    namespace = {}

    exec(read_code_blocks("docs/running.md", "python")[0], namespace)

    assert namespace["case"].as_published


def test_workflow_with_custom_table_and_method_writes_table_and_figure(working_directory):
    for name in ("Snakefile", "workflow", "config", "profiles"):
        Path(name).symlink_to(ROOT / name)
    generate_survey()[["age", "skill", "income"]].to_csv("survey.csv", index=False)
    Path("survey-edges.csv").write_text("cause,effect\nage,skill\nskill,income\n")
    for name, language in (("my_methods.py", "python"), ("mine.yaml", "yaml")):
        Path(name).write_text(read_code_blocks("docs/extending.md", language)[0])

    subprocess.run(["bash", "-ec", read_code_blocks("docs/extending.md", "sh")[0]], check=True)

    comparison_table = (working_directory / "results/mine/tables/mine-compared.md").read_text()
    assert "my-method" in comparison_table
    assert "failed" not in comparison_table
    assert (working_directory / "figures/mine/mine-graphs.png").exists()
