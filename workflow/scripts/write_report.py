"""Write the HTML report of a run."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.report import write_report
from recausal.replication.run import Run

with redirect_output_to_log(snakemake.log[0]):
    results_directory = Path(snakemake.output[0]).parent
    write_report(Run(results_directory), results_directory, Path("figures", results_directory.name))
