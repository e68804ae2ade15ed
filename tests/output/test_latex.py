"""The edge table as LaTeX."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("effects")


def test_characters_that_pdflatex_lacks_become_commands(special_name_directory):
    source = (special_name_directory / "edges.tex").read_text("utf-8")

    assert r"TNF-$\alpha$ $\leq$ 5 µg" in source
    assert r"\ifdefined\Umathcode 降\else[U+964D]\fi{}" in source
    if shutil.which("pdflatex"):
        Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{result/edges}\end{document}")
        subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
