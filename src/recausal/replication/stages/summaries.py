"""Stage 4: summarise each metric over the problems of a setting, with a bootstrap confidence interval of its mean."""

from pathlib import Path

import numpy as np
import pandas as pd

BOOTSTRAP_RESAMPLE_COUNT = 4000
NON_METRIC_COLUMNS = ["setting", "method", "replicate", "variables", "graph", "truth", "failure", "frequencies"]
SUMMARY_COLUMNS = ["setting", "method", "metric", "ours", "sd", "low", "high", "least", "most", "problems", "failures"]


def compute_bootstrap_interval(values: np.ndarray) -> tuple[float, float]:
    """Return the 95% percentile bootstrap confidence interval of the mean of `values`."""
    means = np.random.default_rng(0).choice(values, (BOOTSTRAP_RESAMPLE_COUNT, len(values))).mean(axis=1)
    return float(np.quantile(means, 0.025)), float(np.quantile(means, 0.975))


def summarise_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """Return a row of `SUMMARY_COLUMNS` per setting, method and metric that has a value in `scores`."""
    records = []
    for (setting, method), method_scores in scores.groupby(["setting", "method"], sort=False):
        for metric, column in method_scores.drop(columns=NON_METRIC_COLUMNS, errors="ignore").items():
            values = column.dropna()
            if values.empty:
                continue
            low, high = compute_bootstrap_interval(values.to_numpy(float))
            records.append(
                {
                    "setting": setting,
                    "method": method,
                    "metric": metric,
                    "ours": values.mean(),
                    "sd": values.std(),
                    "low": low,
                    "high": high,
                    "least": values.min(),
                    "most": values.max(),
                    "problems": len(values),
                    "failures": method_scores["failure"].notna().sum(),
                }
            )
    return pd.DataFrame(records, columns=SUMMARY_COLUMNS)


def write_summary(scores_path: Path, output_path: Path) -> None:
    scores = pd.read_csv(scores_path, dtype={"setting": str})
    summarise_scores(scores).to_csv(output_path, index=False, float_format="%.6g")
