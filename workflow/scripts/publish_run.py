"""Replace the snapshot with the configured run."""

from pathlib import Path

from recausal.replication.jobs import redirect_output_to_log
from recausal.replication.snapshot import publish_run

with redirect_output_to_log(snakemake.log[0]):
    scale = snakemake.config["scale"]
    publish_run(Path("results", scale), Path("logs", scale))
