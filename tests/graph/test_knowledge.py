from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recausal import InputError, Knowledge, discover
from recausal.graph.knowledge import format_tiers

NAMES = ["age", "no", "007", "größe"]
EDGE_LISTS = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)), max_size=3)


def build_constraints_from_yaml(yaml_text, directory):
    path = directory / "knowledge.yaml"
    path.write_text(yaml_text, encoding="utf-8-sig")
    return Knowledge.from_source(path).constraints(NAMES)


def get_allowed_edges(source, names="abcd"):
    """Return each allowed edge as the concatenated names of its cause and effect."""
    constraints = Knowledge.from_source(source).constraints(list(names))
    return {names[cause] + names[effect] for cause, effect in np.argwhere(constraints.allowed)}


def test_yaml_names_stay_strings_and_paths_to_earlier_tiers_are_forbidden(tmp_path):
    yaml_text = "tiers:\n  - [no]\n  - [007]\nrequired:\n  - [007, größe]\nforbidden:\n"

    constraints = build_constraints_from_yaml(yaml_text, tmp_path)

    first_tier_index = NAMES.index("no")
    assert constraints.required[NAMES.index("007"), NAMES.index("größe")]
    assert constraints.allowed[first_tier_index].tolist() == [True, False, True, True]
    assert constraints.allowed[:, first_tier_index].tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("yaml_text", "expected_message"),
    [
        ("tiers: [[agee]]", "no column 'agee'; did you mean 'age'"),
        ("tiers: [[age], [no, age]]", "'age' is in more than one tier"),
        ("required: [[age, no]]\nforbidden: [[age, no]]", "both required and forbidden"),
        ("tiers: [[no], [age]]\nrequired: [[age, no]]", "'no' is in an earlier tier"),
        ("required: [[age, no], [no, 007], [007, age]]", "cycle"),
        ("tiers: [[no], [age]]\nrequired: [[age, 007], [007, no]]", "cycle"),
        ("forbiden: [[age, no]]", "forbiden"),
        ("required: [age, no]", r"like \[cause, effect\]"),
        ("required: [[age, no]]\nrequired: [[age, 007]]", "twice"),
        ("tiers: [[age", "Cannot read"),
        ("plain text", "must be a mapping with keys"),
    ],
)
def test_invalid_yaml_raises_error_that_names_cause(yaml_text, expected_message, tmp_path):
    with pytest.raises(InputError, match=expected_message):
        build_constraints_from_yaml(yaml_text, tmp_path)


@given(st.permutations(NAMES), st.integers(0, 4), EDGE_LISTS, EDGE_LISTS)
def test_knowledge_is_rejected_if_and_only_if_no_dag_satisfies_it(order, split_index, forbidden, required):
    tiers = [order[1:split_index], order[max(split_index, 1) :]]
    knowledge = Knowledge(tiers, forbidden, required)
    precedence_graph = nx.DiGraph([*required, *product(*tiers)])

    if set(forbidden) & set(required) or not nx.is_directed_acyclic_graph(precedence_graph):
        with pytest.raises(InputError, match="contradictory"):
            knowledge.constraints(NAMES)
    else:
        constraints = knowledge.constraints(NAMES)
        assert constraints.is_satisfied_by(constraints.required)


def test_tier_string_is_equivalent_to_tier_list():
    assert get_allowed_edges({"tiers": " a, b<c < d"}) == get_allowed_edges({"tiers": [["a", "b"], ["c"], ["d"]]})


def test_multiple_tier_strings_are_separate_orderings():
    assert get_allowed_edges({}) - get_allowed_edges({"tiers": ["a < b", "c < d"]}) == {"ba", "dc"}


def test_merged_knowledge_has_constraints_of_both_operands():
    first = Knowledge(tiers=[["a"], ["b"]], outcomes="d")
    second = Knowledge(tiers=[["b"], ["c"]], exogenous=["a"])

    assert get_allowed_edges(first.merge_knowledge(second)) == {"ab", "ac", "ad", "bc", "bd", "cd"}


def test_names_with_special_characters_round_trip_through_tier_string():
    names = ["age < 5", 'a "b", c', " padded", "plain"]
    tiers = [names[:2], names[2:]]

    assert get_allowed_edges({"tiers": format_tiers(tiers)}, names) == get_allowed_edges({"tiers": tiers}, names)


def test_edges_into_exogenous_variables_and_out_of_outcomes_are_forbidden(tmp_path):
    path = tmp_path / "knowledge.yaml"
    path.write_text("exogenous: [a]\noutcomes: c, d")

    assert get_allowed_edges(path) == {"ab", "ac", "ad", "bc", "bd"}


@pytest.mark.parametrize(
    ("knowledge", "expected_message"),
    [
        ({"tiers": "a, b"}, "a string like"),
        ({"tiers": "a < < b"}, "a string like"),
        ({"tiers": ["a < b", "b < c", "c < a"]}, "both before and after"),
        ({"exogenous": ["e"]}, "no column 'e'"),
        ({"exogenous": [["a"]]}, "a list of names"),
        ({"exogenous": "a", "outcomes": "a"}, "both exogenous and an outcome"),
        ({"exogenous": "a", "required": [["b", "a"]]}, "but 'a' is exogenous"),
        ({"outcomes": "b", "required": [["b", "a"]]}, "but 'b' is an outcome"),
    ],
)
def test_malformed_or_contradictory_mapping_is_rejected(knowledge, expected_message):
    with pytest.raises(InputError, match=expected_message):
        get_allowed_edges(knowledge)


@pytest.mark.parametrize("method", ["auto", "resit-linear"])
def test_edge_between_exogenous_variables_is_bidirected_and_has_no_ordering_question(method):
    noise = np.random.default_rng(0).uniform(size=(3, 1000))
    chain = pd.DataFrame(noise.cumsum(axis=0).T, columns=["a", "b", "c"])

    result = discover(chain, method, exogenous=["a", "b"], bootstrap=2, jobs=1)

    assert result.adjacency.to_numpy().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]
    assert result.ordering_questions == []
    assert " <-> " in result.to_dagitty()
