"""Fit the calibration of `auto` to the edges of the evaluation run."""

from pathlib import Path

from recausal.replication.calibration_fit import write_calibration
from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    write_calibration(
        estimates_paths=list(map(Path, snakemake.input.estimates)),
        batch_directories=list(map(Path, snakemake.input.problems)),
        edges_path=Path(snakemake.output.edges),
        calibration_path=Path(snakemake.output.calibration),
    )
