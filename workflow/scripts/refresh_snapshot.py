"""Regenerate the snapshot's derived files in place."""

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.snapshot import refresh_snapshot

with redirect_output_to_log(snakemake.log[0]):
    refresh_snapshot()
