"""Score all estimates of one experiment."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.stages.scores import write_scores

with redirect_output_to_log(snakemake.log[0]):
    write_scores(
        estimates_paths=list(map(Path, snakemake.input.estimates)),
        batch_directories=list(map(Path, snakemake.input.problems)),
        output_path=Path(snakemake.output[0]),
    )
