"""Render all tables and figures of the snapshot, and its report."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.snapshot import redraw_snapshot

with redirect_output_to_log(snakemake.log[0]):
    redraw_snapshot(Path("results/redrawn"), Path("figures/redrawn"))
