import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

from recausal.stats.frequency_table import FrequencyTable
from recausal.stats.ordinal_probit import fit_ordinal_probit


@pytest.fixture(scope="module")
def ordinal_table():
    rng = np.random.default_rng(0)
    a = rng.integers(4, size=800)
    b = rng.integers(3, size=800)
    y = np.digitize(np.sin(a) - 0.5 * b + rng.normal(size=800), [-1.5, -0.3, 0.2, 1.4])
    return pd.DataFrame({"y": y, "a": a, "b": b})


def test_likelihood_and_coefficients_match_statsmodels(ordinal_table):
    log_likelihood, parameters = fit_ordinal_probit(FrequencyTable.from_rows(ordinal_table.to_numpy()))

    indicators = pd.get_dummies(ordinal_table[["a", "b"]].astype(str), drop_first=True).astype(float)
    reference = OrderedModel(ordinal_table["y"], indicators).fit(method="bfgs", disp=False)
    assert log_likelihood == pytest.approx(reference.llf, abs=2e-3)
    np.testing.assert_allclose(parameters[4:], reference.params[:5], atol=3e-3)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with MASS")
def test_likelihood_and_parameters_match_polr(ordinal_table):
    log_likelihood, parameters = fit_ordinal_probit(FrequencyTable.from_rows(ordinal_table.to_numpy()))

    script = (
        'data <- read.csv(file("stdin"));'
        'fit <- MASS::polr(factor(y) ~ factor(a) + factor(b), data, method = "probit");'
        'cat(sprintf("%.6f", c(logLik(fit), fit$zeta, coef(fit))))'
    )
    output = subprocess.check_output(["Rscript", "-e", script], input=ordinal_table.to_csv(index=False), text=True)
    np.testing.assert_allclose([log_likelihood, *parameters], np.array(output.split(), float), atol=3e-3)
