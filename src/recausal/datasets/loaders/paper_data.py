"""Loaders of the data sets that the two papers analyse. docs/data.md gives the origin of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from recausal.datasets.problem import Problem, build_numbered_frame
from recausal.runtime.errors import InputError

GSS_VARIABLES = {  # x1 to x6 of Uemura et al.
    "pasei": "father's occupation",
    "realrinc": "son's income",
    "paeduc": "father's education",
    "sei": "son's occupation",
    "educ": "son's education",
    "sibs": "siblings",
}
GSS_CRITERIA = {
    "surveyed from 1972 to 2006": "year <= 2006",
    "aged 35 to 44": "35 <= age <= 44",
    "white": "race == 1",
    "male": "sex == 1",
    "in the labour force": "1 <= wrkstat <= 4",
    "non-farm background": "res16.notna() and res16 != 2",
    "nothing missing": " and ".join(f"{name}.notna()" for name in GSS_VARIABLES),
}
FOOTBALL_EVENTS = {"3": "F", "4": "Y1", "5": "Y2", "6": "R", "7": "S"}


def load_netsim(rng: np.random.Generator, path: str, rows: int | None = None) -> Problem:
    """Return simulated fMRI data (Smith et al. 2011): all time points, or a random subset of size `rows`."""
    arrays = loadmat(path)
    time_series = arrays["ts"]
    if rows:
        time_series = time_series[rng.choice(len(time_series), rows, replace=False)]
    truth = arrays["net"][0] != 0
    np.fill_diagonal(truth, False)
    return Problem(build_numbered_frame(time_series), truth)


def _read_gss_file(path: str) -> pd.DataFrame:
    """Return the required variables of one General Social Survey's Stata file, with lower-case names."""
    required_names = ["year", "age", "race", "sex", "wrkstat", "res16", *GSS_VARIABLES]
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        stored_names = {name.lower(): name for name in reader.variable_labels()}
        if missing_names := [name for name in required_names if name not in stored_names]:
            raise InputError(f"{path} lacks the required survey variables {', '.join(missing_names)}.")
        return reader.read(columns=[stored_names[name] for name in required_names]).rename(columns=str.lower)


def extract_gss_sample(paths: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the reconstructed sample of Shimizu et al. (2011), and the row count after each inclusion criterion."""
    respondents = pd.concat(map(_read_gss_file, paths), ignore_index=True)
    row_counts = {"all respondents": len(respondents)}
    for criterion, condition in GSS_CRITERIA.items():
        respondents = respondents.query(condition)
        row_counts[criterion] = len(respondents)
    sample = respondents[list(GSS_VARIABLES)].rename(columns=GSS_VARIABLES).astype(float).reset_index(drop=True)
    return sample, pd.DataFrame(row_counts.items(), columns=["criterion", "rows"])


def write_gss_extract(paths: Sequence[str], sample_path: Path, criteria_path: Path) -> None:
    """Write the two tables of `extract_gss_sample` as CSV files."""
    sample, criteria = extract_gss_sample(paths)
    sample_path.parent.mkdir(parents=True, exist_ok=True)
    sample.to_csv(sample_path, index=False)
    criteria.to_csv(criteria_path, index=False)


def load_gss(rng: np.random.Generator, path: str) -> Problem:
    """Return the sample that `write_gss_extract` wrote to `path`."""
    return Problem(pd.read_csv(path), None)


def load_football(rng: np.random.Generator, path: str, rows: int | None = None) -> Problem:
    """Return the counts of fouls, first and second yellow cards, red cards and substitutions per team and match.

    An empty field is a count of 0. `rows` limits the table to its first rows.
    """
    events = pd.read_csv(path, nrows=rows)[list(FOOTBALL_EVENTS)].rename(columns=FOOTBALL_EVENTS)
    return Problem(events.fillna(0).astype(int), None)
