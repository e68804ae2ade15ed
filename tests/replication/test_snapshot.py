"""The published files must be what the current code derives from the snapshot. If not, run `make refresh`."""

import re

import pytest

from recausal.replication import snapshot
from recausal.replication.comparison.verdicts import write_verdicts
from recausal.replication.report import render_readme_sections, write_report
from recausal.replication.run import SNAPSHOT_DIRECTORY, Run
from tests.helpers import ROOT


@pytest.fixture(autouse=True)
def project_directory(monkeypatch):
    monkeypatch.chdir(ROOT)


def read_text_without_images(path):
    return re.sub(r"base64,[^\"]*", "", path.read_text("utf-8"))


def test_published_verdicts_and_report_are_up_to_date(tmp_path):
    run = Run(SNAPSHOT_DIRECTORY)

    write_verdicts(run, tmp_path)
    write_report(run, tmp_path, snapshot.PUBLISHED_FIGURES_DIRECTORY)

    for name in ("verdicts.csv", "claims.csv", "figure-edges.csv", "report.html"):
        assert read_text_without_images(tmp_path / name) == read_text_without_images(SNAPSHOT_DIRECTORY / name), name


def test_generated_readme_sections_are_up_to_date():
    readme = snapshot.README_PATH.read_text("utf-8")
    sections = render_readme_sections(Run(SNAPSHOT_DIRECTORY))

    assert snapshot.replace_readme_sections(readme, sections) == readme
    assert all(section in readme for section in sections.values())


def test_published_figures_were_rendered_by_the_current_code():
    assert snapshot.RENDERING_DIGEST_PATH.read_text().strip() == snapshot.compute_rendering_digest()
