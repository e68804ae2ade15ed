"""The stages of the workflow, from problems to summaries."""
