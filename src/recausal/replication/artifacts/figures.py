"""Write a figure in the project style, with its title, caption and scale warning."""

import textwrap
from pathlib import Path
from pkgutil import resolve_name

from recausal.output.style import RED, use_project_style
from recausal.replication.artifacts.context import ArtifactContext

CAPTION_CHARACTERS_PER_INCH = 15


def write_figure(context: ArtifactContext, *output_paths: Path) -> None:
    """Build the figure that `context` names, and save it to `output_paths` in the formats of their suffixes."""
    with use_project_style():
        builder = resolve_name(context.spec.qualified_builder_name)
        figure = builder(context)
        width, height = figure.get_size_inches()
        figure.suptitle(context.spec.title)
        caption = textwrap.fill(context.spec.caption, int(CAPTION_CHARACTERS_PER_INCH * width))
        figure.supxlabel(caption, fontsize="medium")
        if context.scale_warning:
            figure.text(0.5, -0.05 / height, context.scale_warning, color=RED, ha="center", va="top", weight="bold")
        for output_path in output_paths:
            figure.savefig(output_path)
            figure.set_layout_engine("none")  # Reuse the computed layout for the remaining formats.
