"""Fit one method to one batch of problems."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.stages.estimates import write_estimates

with redirect_output_to_log(snakemake.log[0]):
    write_estimates(
        batch_directory=Path(snakemake.input.problems),
        output_path=Path(snakemake.output[0]),
        experiment=snakemake.wildcards.experiment,
        **snakemake.params,
    )
