"""Compare a run with the published values, claims and graphs."""

from pathlib import Path

from recausal.replication.comparison.verdicts import write_verdicts
from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.run import Run

with redirect_output_to_log(snakemake.log[0]):
    results_directory = Path(snakemake.input.config).parent
    write_verdicts(Run(results_directory), results_directory)
