"""The argument parser of the `recausal` command. It imports no numerical library."""

from argparse import ArgumentParser
from pathlib import Path

from recausal.datasets.registry import GENERATOR_REGISTRY
from recausal.methods.registry import METHODS


def _add_discover_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("file", type=Path, metavar="FILE", help="CSV, Excel, Parquet, Feather, Stata or SPSS table")
    add_argument("--out", type=Path, required=True, metavar="DIR", help="output directory")
    add_argument("--method", default="auto", metavar="NAME", help=f"{', '.join(METHODS)} (default: auto)")
    add_argument("--columns", nargs="+", metavar="A,B", help="use these columns only")
    add_argument("--kind", action="append", metavar="NAME=KIND", help="measurement, count, ordinal, binary or category")
    add_argument(
        "--bootstrap",
        type=int,
        default=0,
        metavar="N",
        help="keep the edges that occur in at least half of N resamples",
    )
    add_argument("--tiers", action="append", metavar="ORDER", help="temporal order, as in 'age,sex < school < income'")
    add_argument(
        "--exogenous", action="append", metavar="A,B", help="columns with no causes, such as a randomised treatment"
    )
    add_argument("--outcomes", action="append", metavar="A,B", help="columns that cause no other column")
    add_argument(
        "--knowledge", type=Path, metavar="YAML", help="prior knowledge, including forbidden or required edges"
    )
    add_argument("--effect", action="append", nargs="+", metavar="ARG", help="CAUSE EFFECT [FROM TO]: a total effect")
    add_argument("--groups", metavar="COLUMN", help="group labels of dependent rows, such as family, patient or site")
    add_argument("--missing", action="append", metavar="CODE", help="a missing-value code; NAME=CODE for one column")
    add_argument(
        "--not-missing", action="append", metavar="CODE", help="keep a suspected missing-value code as a number"
    )
    add_argument("--drop-incomplete", action="store_true", help="drop the rows that have a missing value")
    add_argument("--seed", type=int, default=0, help="random seed (default: 0)")
    add_argument("--jobs", type=int, metavar="N", help="number of cores (default: all); does not affect the result")
    add_argument(
        "--most-parents", type=int, metavar="N", help="maximum parents per variable in likelihood methods (default: 12)"
    )
    add_argument("--sheet", metavar="NAME", help="worksheet to read, if the workbook has several tables")
    add_argument("--decimal", choices=[".", ","], metavar="MARK", help="decimal separator (. or ,), if it is ambiguous")
    add_argument("--encoding", metavar="NAME", help="encoding of non-Unicode text, such as cp1251 or shift_jis")
    add_argument("--no-header", action="store_true", help="the file has no column names")
    add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_simulate_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument("kind", nargs="?", default="nonlinear", choices=GENERATOR_REGISTRY, help="default: nonlinear")
    add_argument("--out", type=Path, required=True, metavar="DIR", help="output directory for data.csv and truth.csv")
    add_argument("--variables", type=int, default=5, metavar="N", help="number of variables (default: 5)")
    add_argument("--rows", type=int, default=2000, metavar="N", help="number of rows (default: 2000)")
    add_argument("--seed", type=int, default=0, help="random seed (default: 0)")


def _add_score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("estimate", type=Path, help="edge list, adjacency matrix, or output directory of `discover`")
    parser.add_argument("truth", type=Path, help="edge list, adjacency matrix, or output directory of `simulate`")


def build_argument_parser() -> ArgumentParser:
    """Return the parser, which stores the subcommand's name as `command`."""
    parser = ArgumentParser(prog="recausal", description="Estimate a causal graph from a table.")
    add_parser = parser.add_subparsers(dest="command", required=True).add_parser
    _add_discover_arguments(add_parser("discover", help="estimate a graph and write a report", allow_abbrev=False))
    _add_simulate_arguments(add_parser("simulate", help="generate a table with a known true graph"))
    _add_score_arguments(add_parser("score", help="compare an estimated graph with the true graph"))
    return parser
