"""Conversion of the options of `recausal discover` to keyword arguments, and back to a command line."""

import csv
import io
import shlex
from argparse import Namespace
from collections.abc import Hashable, Sequence
from typing import Any

from recausal.graph.knowledge import format_tiers, parse_names, parse_tiers
from recausal.runtime.errors import InputError
lazy from recausal.output.suggestions import format_option_arguments


def _parse_columns_option(arguments: list[str] | None) -> list[str] | None:
    """Return the names in `--columns`: one per argument, or the CSV fields of a single argument."""
    if arguments is None:
        return None
    if len(arguments) > 1:
        return [argument.rstrip(",") for argument in arguments]
    return [name.strip() for name in next(csv.reader(arguments, skipinitialspace=True), [])]


def _parse_kind_options(arguments: list[str] | None) -> dict[str, str]:
    """Return the kind of each column in the NAME=KIND `arguments`. A name may contain "="."""
    kinds = {}
    for argument in arguments or ():
        name, separator, kind = argument.rpartition("=")
        if not separator:
            raise InputError(f"`--kind` must be NAME=KIND, such as region=category; got {argument!r}.")
        kinds[name.strip()] = kind.strip().lower()
    return kinds


def _parse_sentinel_options(arguments: list[str] | None) -> list[str | dict[str, str]] | None:
    """Return the CODE and NAME=CODE `arguments` as a value for `missing` or `not_missing`."""
    partitions = (argument.rpartition("=") for argument in arguments or ())
    return [{name.strip(): sentinel} if name else sentinel for name, _, sentinel in partitions] or None


def _parse_name_lists(arguments: list[str] | None) -> list[str] | None:
    """Return the names in all comma-separated `arguments`."""
    return arguments and [name for argument in arguments for name in parse_names(argument)]


def _parse_effect_options(argument_lists: list[list[str]] | None) -> list[tuple[str, str, list[str] | None]]:
    """Return (cause, effect, values) for each occurrence of `--effect`."""
    queries = []
    for arguments in argument_lists or ():
        if len(arguments) not in (2, 4):
            raise InputError(f"`--effect` must be CAUSE EFFECT, or CAUSE EFFECT FROM TO; got {shlex.join(arguments)}.")
        cause, effect, *values = arguments
        queries.append((cause, effect, values or None))
    return queries


def build_discover_keywords(options: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of `discover` that correspond to `options`."""
    keywords = {
        "method": options.method,
        "seed": options.seed,
        "jobs": options.jobs,
        "columns": _parse_columns_option(options.columns),
        "kinds": _parse_kind_options(options.kind) or None,
        "bootstrap": options.bootstrap,
        "knowledge": options.knowledge,
        "tiers": options.tiers,
        "exogenous": _parse_name_lists(options.exogenous),
        "outcomes": _parse_name_lists(options.outcomes),
        "effects": _parse_effect_options(options.effect),
        "groups": options.groups,
        "missing": _parse_sentinel_options(options.missing),
        "not_missing": _parse_sentinel_options(options.not_missing),
        "drop_incomplete": options.drop_incomplete,
        "sheet": options.sheet,
        "decimal": options.decimal,
        "header": not options.no_header,
        "encoding": options.encoding,
        "progress": not options.quiet,
    }
    if options.most_parents is not None:  # Only the likelihood methods have this setting.
        keywords["most_parents"] = options.most_parents
    return keywords


def _format_option(flag: str, value: Any) -> list[str]:
    """Return the command-line arguments that argparse would parse to `value` for `flag`."""
    if flag == "--effect":
        return [argument for query in value for argument in (flag, *query)]
    if isinstance(value, list):
        return [argument for item in value for argument in _format_option(flag, item)]
    return [flag] if value is True else format_option_arguments(flag, value)


def _filter_knowledge_options(options: Namespace, columns: Sequence[Hashable]) -> dict[str, list]:
    """Return the options for prior knowledge and effects, restricted to `columns`."""

    def filter_tiers(tiers: list[list[str]]) -> list[list[str]]:
        return [names for tier in tiers if (names := [name for name in tier if name in columns])]

    def filter_name_lists(arguments: list[str] | None) -> list[str]:
        tiers = filter_tiers([_parse_name_lists(arguments) or []])
        return [format_tiers(tiers)] if tiers else []

    orderings = [filter_tiers(parse_tiers(argument)) for argument in options.tiers or ()]
    return {
        "tiers": [format_tiers(tiers) for tiers in orderings if len(tiers) > 1],
        "exogenous": filter_name_lists(options.exogenous),
        "outcomes": filter_name_lists(options.outcomes),
        "effect": [query for query in options.effect or () if set(query[:2]) <= set(columns)],
    }


def _filter_column_options(options: Namespace, columns: Sequence[Hashable]) -> dict[str, str | list[str]]:
    """Return the option that selects `columns`, and the options for kinds and sentinels, restricted to them."""

    def filter_sentinels(arguments: list[str] | None) -> list[str]:
        return [argument for argument in arguments or () if argument.rpartition("=")[0] in ("", *columns)]

    csv_line = io.StringIO()
    csv.writer(csv_line, lineterminator="").writerow(columns)
    return {
        "columns": csv_line.getvalue(),
        "kind": [f"{name}={kind}" for name, kind in _parse_kind_options(options.kind).items() if name in columns],
        "missing": filter_sentinels(options.missing),
        "not_missing": filter_sentinels(options.not_missing),
    }


def format_command_line(options: Namespace, columns: Sequence[Hashable] | None = None) -> str:
    """Return a shell command that reproduces `options`, restricted to `columns` if they are given."""
    option_values = dict(vars(options))
    if columns:
        option_values |= _filter_knowledge_options(options, columns)
    if selected_columns := columns or _parse_columns_option(options.columns):
        option_values |= _filter_column_options(options, selected_columns)
    input_path = str(options.file)
    arguments = ["recausal", "discover", f"./{input_path}" if input_path.startswith("-") else input_path]
    for name, value in option_values.items():
        if value and name not in ("command", "file") and (name, value) != ("method", "auto"):
            arguments += _format_option(f"--{name.replace('_', '-')}", value)
    return shlex.join(arguments)
