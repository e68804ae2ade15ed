"""Stage 5: generate the tables and figures from the stored scores and summaries."""
