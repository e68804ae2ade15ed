"""Store the run's commit and platform."""

import json
from pathlib import Path

from recausal.replication.provenance import collect_provenance

Path(snakemake.output[0]).write_text(json.dumps(collect_provenance(), indent=1) + "\n")
