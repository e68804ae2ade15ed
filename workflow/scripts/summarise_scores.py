"""Summarise the scores of one experiment."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.stages.summaries import write_summary

with redirect_output_to_log(snakemake.log[0]):
    write_summary(Path(snakemake.input.scores), Path(snakemake.output[0]))
