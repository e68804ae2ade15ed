"""Background knowledge: tiers, exogenous variables, outcomes, and forbidden and required edges."""

import difflib
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from recausal.graph.algorithms import compute_transitive_closure
from recausal.runtime.errors import InputError


class Constraints(NamedTuple):
    """Background knowledge as boolean matrices of shape (node_count, node_count), in which the row is the cause."""

    allowed: np.ndarray
    required: np.ndarray
    precedence: np.ndarray  # Entry (i, j) forbids any directed path from j to i.

    @classmethod
    def create_unconstrained(cls, node_count: int) -> Constraints:
        """Return the constraints that every DAG on `node_count` nodes satisfies."""
        empty_matrix = np.zeros((node_count, node_count), bool)
        return cls(~np.eye(node_count, dtype=bool), empty_matrix, empty_matrix)

    def reorder_variables(self, order: np.ndarray) -> Constraints:
        """Return the constraints in which node i is the present node `order[i]`."""
        return Constraints(*(matrix[np.ix_(order, order)] for matrix in self))

    def is_satisfied_by(self, dag: np.ndarray) -> bool:
        """Return whether `dag` respects `precedence`, and has only allowed edges and all required ones."""
        has_cycle = compute_transitive_closure(dag | self.precedence).diagonal().any()
        return not has_cycle and not (dag & ~self.allowed).any() and not (self.required & ~dag).any()


def format_unknown_column_error(name: Hashable, names: Sequence[Hashable]) -> str:
    """Return an error clause for a `name` that is not in `names`, with the closest match or else all of `names`."""
    matches = difflib.get_close_matches(str(name), list(map(str, names)), n=1)
    hint = f"did you mean {matches[0]!r}?" if matches else f"the columns are {', '.join(map(repr, names))}."
    return f"there is no column {name!r}; {hint}"


def _is_flat_list(value: object) -> bool:
    return isinstance(value, list | tuple) and not any(isinstance(item, list | tuple | dict) for item in value)


def _split_outside_quotes(text: str, separator: str) -> list[str]:
    """Split `text` at each `separator` that is not within double quotes."""
    return re.split(f'{separator}(?=(?:[^"]*"[^"]*")*[^"]*$)', text)


def _quote_name(name: str) -> str:
    """Return `name` in double quotes if it has a separator, a quote or surrounding whitespace, and else unchanged."""
    return '"' + name.replace('"', '""') + '"' if re.search(r'[,<"]|^\s|\s$', name) else name


def _unquote_name(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch(r'(?s)".*"', name) else name


def parse_names(text: str) -> list[str]:
    """Return the comma-separated names in `text`. A name may be in double quotes, as in CSV."""
    names = (name.strip() for name in _split_outside_quotes(text, ","))
    return [_unquote_name(name) for name in names if name]


def format_tiers(tiers: Sequence[Sequence[Hashable]]) -> str:
    """Return `tiers` as a string that `parse_tiers` accepts."""
    return " < ".join(",".join(_quote_name(str(name)) for name in tier) for tier in tiers)


def parse_tiers(text: str) -> list[list[str]]:
    """Return the names in each tier of a string such as "age,sex < income", which needs at least two tiers."""
    tiers = list(map(parse_names, _split_outside_quotes(text, "<")))
    if len(tiers) < 2 or not all(tiers):
        raise InputError(
            "Knowledge: `tiers` must be a list of entries like [age, sex], or a string like 'age,sex < income'; "
            f"got {text!r}."
        )
    return tiers


def _normalise_names(names: Any, field_name: str) -> Sequence[Hashable]:
    """Return a comma-separated string, an array or a flat list as a list of names, or raise an `InputError`."""
    if isinstance(names, str):
        names = parse_names(names)
    elif hasattr(names, "tolist"):
        names = names.tolist()
    if not _is_flat_list(names):
        raise InputError(f"Knowledge: `{field_name}` must be a list of names; got {names!r}.")
    return names


def _validate_entries(entries: Any, field_name: str) -> None:
    """Raise an `InputError` unless each entry is a tier, for the field `tiers`, or else a [cause, effect] pair."""
    is_tiers = field_name == "tiers"
    example = "[age, sex]" if is_tiers else "[cause, effect]"
    for entry in entries if isinstance(entries, list | tuple) else [entries]:
        if is_tiers and isinstance(entry, str):
            parse_tiers(entry)
        elif not _is_flat_list(entry) or (not is_tiers and len(entry) != 2):
            raise InputError(f"Knowledge: `{field_name}` must be a list of entries like {example}; got {entry!r}.")


@dataclass(frozen=True)
class Knowledge:
    """Background knowledge about the graph, in terms of column names.

    Parameters
    ----------
    tiers : list of lists of names, or str
        Groups of variables, earliest first. No directed path may lead to an earlier tier. The string form is
        "age,sex < school < income". The list may also contain such strings, each of which is a separate ordering.
    forbidden, required : list of [cause, effect]
        Edges that the graph must not have, and must have.
    exogenous : list of names, or str
        Variables without causes, such as a randomised treatment. An edge between two of them is not directed.
    outcomes : list of names, or str
        Variables that cause no other variable.

    Examples
    --------
    >>> Knowledge(tiers=[["age"], ["income"]]).constraints(["age", "income"]).allowed
    array([[False,  True],
           [False, False]])
    """

    tiers: Sequence[Sequence[Hashable] | str] = ()
    forbidden: Sequence[Sequence[Hashable]] = ()
    required: Sequence[Sequence[Hashable]] = ()
    exogenous: Sequence[Hashable] = ()
    outcomes: Sequence[Hashable] = ()

    def __post_init__(self) -> None:
        if isinstance(self.tiers, str):
            object.__setattr__(self, "tiers", [self.tiers])
        for field_name in ("exogenous", "outcomes"):
            object.__setattr__(self, field_name, _normalise_names(getattr(self, field_name), field_name))
        for field_name in ("tiers", "forbidden", "required"):
            _validate_entries(getattr(self, field_name), field_name)

    @classmethod
    def from_source(cls, source: Knowledge | Mapping[str, Any] | str | PathLike[str]) -> Knowledge:
        """Return the knowledge in `source`: an instance, a mapping of its fields, or the path of a YAML mapping."""
        if isinstance(source, Knowledge):
            return source
        content = source if isinstance(source, Mapping) else _read_yaml(Path(source))
        field_names = [field.name for field in fields(cls)]
        if not isinstance(content, Mapping) or set(content) - set(field_names):
            actual = list(content) if isinstance(content, Mapping) else content
            raise InputError(f"Knowledge must be a mapping with keys among {', '.join(field_names)}; got {actual!r}.")
        return cls(**{key: entries or () for key, entries in content.items()})

    def merge_knowledge(self, other: Knowledge) -> Knowledge:
        """Return the union of this knowledge and `other`."""
        other_fields = asdict(other)
        if self.tiers:
            # As strings, the tiers of `other` stay separate orderings and do not extend those of `self`.
            other_fields["tiers"] = [format_tiers(tiers) for tiers in other._parse_tier_orderings() if len(tiers) > 1]
        return Knowledge(**{key: [*entries, *other_fields[key]] for key, entries in asdict(self).items()})

    def _parse_tier_orderings(self) -> list[Sequence[Sequence[Hashable]]]:
        """Return each ordering as a list of tiers: one for all list entries of `tiers`, and one per string entry."""
        listed_tiers = [entry for entry in self.tiers if not isinstance(entry, str)]
        return [listed_tiers, *(parse_tiers(entry) for entry in self.tiers if isinstance(entry, str))]

    def constraints(self, names: Sequence[Hashable]) -> Constraints:
        """Return the constraints on a table whose columns are `names`.

        Raise an `InputError` if the knowledge names another column or is contradictory.
        """
        node_count = len(names)
        index_by_name = {str(name): index for index, name in enumerate(names)}

        def get_indices(entry: Sequence[Hashable]) -> list[int]:
            if unknown_names := [name for name in entry if str(name) not in index_by_name]:
                raise InputError(f"Knowledge: {format_unknown_column_error(unknown_names[0], names)}")
            return [index_by_name[str(name)] for name in entry]

        tier_precedence, forbidden, required = np.zeros((3, node_count, node_count), bool)
        for tiers in self._parse_tier_orderings():
            for earlier_indices, later_indices in combinations(map(get_indices, tiers), 2):
                tier_precedence[np.ix_(earlier_indices, later_indices)] = True
        exogenous_mask = np.isin(range(node_count), get_indices(self.exogenous))
        outcome_mask = np.isin(range(node_count), get_indices(self.outcomes))
        for matrix, edges in ((forbidden, self.forbidden), (required, self.required)):
            for edge in edges:
                matrix[tuple(get_indices(edge))] = True
        precedence = compute_transitive_closure(tier_precedence | required)
        contradiction_masks = {
            "{0!r} is in more than one tier": np.diag(tier_precedence.diagonal()),
            "{0!r} is both exogenous and an outcome": np.diag(exogenous_mask & outcome_mask),
            "{0!r} -> {1!r} is required, but {1!r} is exogenous": required & exogenous_mask,
            "{0!r} -> {1!r} is required, but {0!r} is an outcome": required & outcome_mask[:, None],
            "{0!r} -> {1!r} is both required and forbidden": required & forbidden,
            "{0!r} -> {1!r} is required, but {1!r} is in an earlier tier": required & tier_precedence.T,
            "{0!r} -> {1!r} is required, but forms a cycle with tiers or other required edges": required & precedence.T,
            "the tiers put {0!r} both before and after {1!r}": tier_precedence & precedence.T,
        }
        for template, pair_mask in contradiction_masks.items():
            if pair_mask.any():
                cause, effect = np.argwhere(pair_mask)[0]
                raise InputError(f"Knowledge is contradictory: {template.format(names[cause], names[effect])}.")
        # Edges between exogenous variables stay allowed, so that the search can model their dependence.
        forbidden |= np.outer(~exogenous_mask, exogenous_mask) | outcome_mask[:, None]
        allowed = ~(forbidden | precedence.T | np.eye(node_count, dtype=bool))
        return Constraints(allowed, required, precedence)


class _StringYamlLoader(yaml.BaseLoader):
    """A loader that rejects duplicate keys and reads every scalar as a string, so that `no` and `007` stay names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.YAMLError("a key appears twice; put its entries in one list")
        return mapping


def _read_yaml(path: Path) -> Any:
    """Return the content of the YAML file at `path`, or an empty mapping for an empty file."""
    try:
        with path.open("rb") as file:
            return yaml.load(file, _StringYamlLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the knowledge file {path}: {error}") from None
