"""Write one table of a run as CSV, Markdown and LaTeX."""

from pathlib import Path

from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.tables import write_table
from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    write_table(ArtifactContext(**snakemake.params.context), *map(Path, snakemake.output))
