"""The sources of problems by name. Each is a function of a random generator and of options, which are config keys."""

import inspect
from pkgutil import resolve_name

lazy from numpy.random import Generator

from recausal.runtime.errors import InputError
lazy from recausal.datasets.problem import Problem

GENERATOR_REGISTRY = {
    "linear": "recausal.datasets.generators.post_nonlinear:generate_linear_problem",
    "nonlinear": "recausal.datasets.generators.post_nonlinear:generate_nonlinear_problem",
    "varied": "recausal.datasets.generators.post_nonlinear_variants:generate_variant_problem",
    "mixed": "recausal.datasets.generators.mixed:generate_mixed_problem",
    "branching": "recausal.datasets.generators.branching:generate_branching_problem",
}
SOURCE_REGISTRY = GENERATOR_REGISTRY | {
    "case-study": "recausal.datasets.generators.branching:generate_case_study_problem",
    "flawed": "recausal.datasets.generators.misspecified:generate_misspecified_problem",
    "trap": "recausal.datasets.generators.stress_cases:generate_stress_case",
    "netsim": "recausal.datasets.loaders.paper_data:load_netsim",
    "gss": "recausal.datasets.loaders.paper_data:load_gss",
    "football": "recausal.datasets.loaders.paper_data:load_football",
    "grandag": "recausal.datasets.loaders.external_benchmarks:load_grandag",
    "light-tunnel": "recausal.datasets.loaders.external_benchmarks:load_light_tunnel",
    "pair": "recausal.datasets.loaders.external_benchmarks:load_cause_effect_pair",
    "known-order": "recausal.datasets.loaders.external_benchmarks:load_known_order_table",
    "network": "recausal.datasets.loaders.bayesian_networks:sample_bayesian_network",
    "table": "recausal.datasets.loaders.user_table:load_user_table",
}


def validate_source_options(source: str, **options: object) -> None:
    """Raise an `InputError` unless `source` is registered and `options` match its signature."""
    if source not in SOURCE_REGISTRY:
        raise InputError(f"`source` must be one of {', '.join(SOURCE_REGISTRY)}; got {source!r}.")
    signature = inspect.signature(resolve_name(SOURCE_REGISTRY[source]))
    try:
        signature.bind(None, **options)
    except TypeError as error:
        option_names = list(signature.parameters)[1:]
        raise InputError(f"{source}: {error}. Its options are: {', '.join(option_names) or 'none'}.") from None


def create_problem(rng: Generator, source: str, replicate: int = 0, **options: object) -> Problem:
    """Return a problem from `source`. If that is a collection of stored problems, `replicate` is the index into it."""
    validate_source_options(source, **options)
    source_function = resolve_name(SOURCE_REGISTRY[source])
    if "replicate" in inspect.signature(source_function).parameters:
        options["replicate"] = replicate
    return source_function(rng, **options)
