"""The text summary, figures, HTML report and output files of a discovery result."""
