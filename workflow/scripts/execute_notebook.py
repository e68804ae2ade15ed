"""Execute an audit notebook on the run whose directory contains the output."""

import os
from pathlib import Path

import nbclient
import nbformat

from recausal.replication.jobs import redirect_output_to_log

with redirect_output_to_log(snakemake.log[0]):
    os.environ["RECAUSAL_RESULTS"] = str(Path(snakemake.output[0]).parents[1])
    notebook = nbformat.read(Path(snakemake.input.notebook), as_version=4)
    nbformat.write(nbclient.execute(notebook), snakemake.output[0])
