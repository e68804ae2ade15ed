"""Graph drawing at fixed node positions, for the replication figures and the audit notebooks."""
