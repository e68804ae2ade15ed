"""Render one table or figure of the snapshot."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.snapshot import redraw_artifact

with redirect_output_to_log(snakemake.log[0]):
    kind = snakemake.rule.removeprefix("redraw_")
    redraw_artifact(snakemake.wildcards.artifact, kind, Path("results/redrawn"), Path("figures/redrawn"))
