"""Render one figure of a run as PNG and PDF."""

from pathlib import Path

from recausal.replication.artifacts.context import ArtifactContext
from recausal.replication.artifacts.figures import write_figure
from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    write_figure(ArtifactContext(**snakemake.params.context), *map(Path, snakemake.output))
