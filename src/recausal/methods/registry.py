"""The registry of methods by name. A method's module is imported on first use."""

from pkgutil import resolve_name
from typing import NamedTuple

from recausal.runtime.errors import InputError
lazy from recausal.methods.custom import build_estimator
lazy from recausal.methods.estimator import Estimator


class MethodEntry(NamedTuple):
    """A method's display label, class and assumed model."""

    label: str
    import_path: str  # module:class
    model_description: str


POST_NONLINEAR_MODEL = "a monotone transform of nonlinear functions plus noise"
ADDITIVE_NOISE_MODEL = "nonlinear functions plus noise"
BRANCHING_MODEL = "binomial thinning plus count noise"
LINEAR_MODEL = "linear functions plus noise"
LINEAR_GAUSSIAN_MODEL = "linear functions plus Gaussian noise"

METHODS = {
    "abpnl": MethodEntry("AbPNL", "recausal.methods.abpnl.estimator:AbPNL", POST_NONLINEAR_MODEL),
    "resit-linear": MethodEntry("RESIT (linear)", "recausal.methods.resit:LinearRESIT", LINEAR_MODEL),
    "resit-gam": MethodEntry("RESIT (GAM)", "recausal.methods.resit:AdditiveRESIT", ADDITIVE_NOISE_MODEL),
    "resit-gp": MethodEntry("RESIT (GP)", "recausal.methods.resit:GaussianProcessRESIT", ADDITIVE_NOISE_MODEL),
    "direct-lingam": MethodEntry("DirectLiNGAM", "recausal.methods.direct_lingam:DirectLiNGAM", LINEAR_MODEL),
    "pgf": MethodEntry("PGF", "recausal.methods.pgf.estimator:PGF", BRANCHING_MODEL),
    "cumulant": MethodEntry("Cumulant", "recausal.methods.cumulant:Cumulant", BRANCHING_MODEL),
    "pc": MethodEntry("PC", "recausal.methods.gaussian_baselines:PC", LINEAR_GAUSSIAN_MODEL),
    "ges": MethodEntry("GES", "recausal.methods.gaussian_baselines:GES", LINEAR_GAUSSIAN_MODEL),
    "ocd": MethodEntry("OCD", "recausal.methods.ocd:OCD", "ordinal regression"),
    "pnl-likelihood": MethodEntry(
        "PNL likelihood (ours)",
        "recausal.methods.likelihood.post_nonlinear:PostNonlinearLikelihood",
        POST_NONLINEAR_MODEL,
    ),
    "pbscm-likelihood": MethodEntry(
        "PB-SCM likelihood (ours)", "recausal.methods.likelihood.branching:BranchingLikelihood", BRANCHING_MODEL
    ),
    "auto": MethodEntry("auto (ours)", "recausal.methods.auto.estimator:Auto", "a model family per column"),
}


def make_estimator(method: str, **settings: object) -> Estimator:
    """Create an estimator that follows scikit-learn's conventions.

    Parameters
    ----------
    method : str
        The name of a method, or `module:name` of an `Estimator` subclass or of a function.
    **settings
        `seed`, `jobs`, `knowledge`, and the settings specific to the method.

    Returns
    -------
    Estimator
        An unfitted estimator.

    Examples
    --------
    >>> import recausal
    >>> recausal.make_estimator("pnl-likelihood", most_parents=3).get_params()["most_parents"]
    3
    """
    if method not in METHODS and ":" not in method:
        raise InputError(f"There is no method {method!r}. The methods are {', '.join(METHODS)}.")
    try:
        implementation = resolve_name(METHODS[method].import_path if method in METHODS else method)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot load the method {method!r}: {error}") from error
    return build_estimator(implementation, settings)
