"""Recompute a random sample of the snapshot's fits."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.snapshot import verify_snapshot

with redirect_output_to_log(snakemake.log[0]):
    summary = verify_snapshot(Path("results/verified.csv"), **snakemake.params)
print(summary)
