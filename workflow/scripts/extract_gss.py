"""Extract the paper's variables from the General Social Survey."""

from pathlib import Path

from recausal.datasets.loaders.paper_data import write_gss_extract
from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    write_gss_extract(snakemake.input.surveys, *map(Path, snakemake.output))
