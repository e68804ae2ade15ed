"""Download one file of the manifest."""

from pathlib import Path

from recausal.datasets.download import fetch_file
from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    fetch_file(snakemake.wildcards.name, Path(snakemake.output[0]), snakemake.config["mirror"])
