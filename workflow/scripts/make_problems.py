"""Generate one batch of problems."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.stages.problems import write_problems

with redirect_output_to_log(snakemake.log[0]):
    write_problems(Path(snakemake.output[0]), experiment=snakemake.wildcards.experiment, **snakemake.params)
