import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recausal.datasets.loaders.paper_data import GSS_VARIABLES, extract_gss_sample, load_football, load_netsim
from recausal.replication.published import FMRI_GRAPHS
from recausal.replication.stages.scores import parse_graph

DATA_DIRECTORY = Path(os.environ.get("RECAUSAL_DATA", "data/raw"))
NETSIM_PATH = DATA_DIRECTORY / "netsim/sim1.mat"
requires_real_data = pytest.mark.skipif(not NETSIM_PATH.exists(), reason="requires the real data")


def test_each_gss_criterion_excludes_only_rows_that_violate_it(tmp_path):
    eligible_row = {"year": 2006, "age": 35, "race": 1, "sex": 1, "wrkstat": 4, "res16": 1}
    eligible_row |= dict.fromkeys(GSS_VARIABLES, 5)
    violations = [
        {"year": 2008},
        {"age": 45},
        {"race": 2},
        {"sex": 2},
        {"wrkstat": 5},
        {"res16": 2},
        {"res16": np.nan},
        {"sei": np.nan},
    ]
    survey = pd.DataFrame([eligible_row, *(eligible_row | violation for violation in violations)])
    survey_path = tmp_path / "survey.dta"
    survey.rename(columns=str.upper).to_stata(survey_path)

    _, criteria = extract_gss_sample([survey_path])

    assert criteria["rows"].tolist() == [9, 8, 7, 6, 5, 4, 2, 1]


@requires_real_data
def test_gss_sample_has_expected_size_and_means():
    sample, criteria = extract_gss_sample(sorted(DATA_DIRECTORY.glob("gss/*.dta")))

    assert len(sample) == criteria["rows"].iloc[-1] == 1287
    np.testing.assert_allclose(sample.mean(), [52.22, 36353.53, 12.15, 54.15, 14.42, 3.12], atol=0.006)


@requires_real_data
def test_netsim_subset_has_distinct_rows_and_published_graph():
    data, truth = load_netsim(np.random.default_rng(0), NETSIM_PATH, rows=5000)

    assert data.drop_duplicates().shape == (5000, 5)
    np.testing.assert_array_equal(truth, parse_graph(FMRI_GRAPHS["sim1"], 5))


@requires_real_data
def test_football_substitutions_have_expected_size_and_moments():
    events = load_football(None, DATA_DIRECTORY / "football/foot_ball_event_table.csv").data

    assert len(events) == 18148
    assert round(events["S"].mean(), 2) == 2.85
    assert round(events["S"].var(), 2) == 0.18
