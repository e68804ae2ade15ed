"""Functions that the tests of output files share."""

from recausal.cli import main


def run_discover_command(*options):
    """Run the command from table.csv to the directory "result", and return its exit status."""
    return main(["discover", "table.csv", "--out", "result", "--quiet", *options])
