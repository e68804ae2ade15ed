"""The values and graphs that the two publications report. No method or generator may read them."""

from pathlib import Path

import pandas as pd

PUBLISHED_VALUES_PATH = Path(__file__).with_suffix(".csv")
HIGHER_IS_BETTER_METRICS = {"f1"}
UEMURA_CITATION = "Uemura et al."
XIANG_CITATION = "Xiang et al."
NOT_COMPARABLE_REASONS = {  # Keyed by experiment.
    "cases": "The graphs of the slides' case studies are unknown, so this project defines its own.",
    "runtime": "The slides' runtimes were measured with other code on unknown hardware.",
}

# In the format of `serialise_graph`.
GSS_GRAPH = "1>3 3>5 1>4 4>5 4>2"
GSS_REFERENCE_GRAPH = "1>5 3>5 6>5 1>4 5>4 6>4 4>2 5>2 1-3 1-6 3-6"  # Duncan et al. (1972)
FMRI_GRAPHS = {"sim1": "1>2 1>5 2>3 3>4 4>5", "sim2": "1>2 1>5 2>3 3>4 4>5 8>3 6>7 6>10 8>9 9>10"}
FOOTBALL_GRAPH = "1-2 1>3 2>3 1>4 3>4 2>5 4>5"


def read_published_values(artifact_name: str) -> pd.DataFrame:
    """Return the published values of the table `artifact_name`, with a row per setting, method and metric."""
    published_values = pd.read_csv(PUBLISHED_VALUES_PATH)
    return published_values[published_values["exhibit"] == artifact_name].drop(columns="exhibit")


def read_unique_published_values() -> pd.DataFrame:
    """Return all published values, except the default setting of the slides' Table 2, which repeats their Table 1."""
    return pd.read_csv(PUBLISHED_VALUES_PATH).query("not (exhibit == 'pbscm-table-2' and setting == 'default')")
