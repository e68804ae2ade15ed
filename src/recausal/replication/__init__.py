"""The replication workflow: its stages, its tables and figures, and the comparison with published results."""
