"""The colours and Matplotlib style of every figure."""

from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib.style

BLUE = "#0072B2"
SKY_BLUE = "#56B4E9"  # light enough as a background for dark text
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
GREY = "#888888"
DARK_GREY = "#222222"

STYLE_PATH = Path(__file__).with_name("recausal.mplstyle")
FIXED_LAYOUT_STYLE = {"figure.constrained_layout.use": False, "savefig.bbox": "standard"}


def use_project_style(fixed_layout: bool = False) -> AbstractContextManager:
    """Return a context manager that applies the style.

    `fixed_layout` disables automatic layout, which renders a figure with explicit axes positions three times as fast.
    """
    return matplotlib.style.context([STYLE_PATH, FIXED_LAYOUT_STYLE if fixed_layout else {}])
