"""Select, under Gaussian noise, between pairwise interactions and one RBF term in all parents."""

from typing import NamedTuple, Self

import numpy as np

from recausal.models.design.basis_cache import BasisCache
from recausal.models.design.design_matrix import add_interaction, add_joint_term, compute_linear_predictor
from recausal.models.design.interaction_screening import estimate_pairwise_interaction_gains
from recausal.models.design.interaction_selection import (
    create_candidate_mask,
    is_below_screening_threshold,
    select_pairwise_interactions,
)
from recausal.models.design.rbf_terms import add_rbf_basis
from recausal.models.families.post_nonlinear.gaussian_fit import (
    INITIAL_PRECISION,
    GaussianFit,
    fit_gaussian_model,
    prune_spline_terms,
)
from recausal.models.families.post_nonlinear.likelihood import TRANSFORM_OFFSET
from recausal.models.families.post_nonlinear.response import ResponseData
from recausal.runtime.jit import jit_internal, jit_methods


@jit_methods
class ExtensibleGaussianFit(NamedTuple):
    """A `GaussianFit` with the inputs for refitting it. It implements `ExtensibleFit`."""

    basis_cache: BasisCache
    response: ResponseData
    parents: np.ndarray
    fit: GaussianFit
    log_marginal_likelihood: float  # that of `fit`, without interaction penalties

    def estimate_interaction_gains(self, candidate_mask: np.ndarray) -> np.ndarray:
        """Return the estimated gains of the pairs of parents in `candidate_mask`."""
        design = self.fit.design
        residuals = compute_linear_predictor(
            self.basis_cache, design.first_basis_indices, design.second_basis_indices, self.fit.theta
        )
        return estimate_pairwise_interaction_gains(self.basis_cache, residuals, self.parents, candidate_mask)

    def fit_interaction(self, column_pair: tuple[int, int]) -> Self:
        """Return the fit with the interaction of `column_pair` added, starting from this fit's transform."""
        basis_cache, response, parents, fit, _ = self
        first_column, second_column = column_pair
        design = add_interaction(basis_cache, fit.design, first_column, second_column, INITIAL_PRECISION)
        extended_fit = fit_gaussian_model(
            basis_cache, response, design, response.basis_size, fit.theta[TRANSFORM_OFFSET:]
        )
        return _build_extensible_fit(basis_cache, response, parents, extended_fit)


@jit_internal
def _build_extensible_fit(
    basis_cache: BasisCache, response: ResponseData, parents: np.ndarray, fit: GaussianFit
) -> ExtensibleGaussianFit:
    return ExtensibleGaussianFit(basis_cache, response, parents, fit, fit.log_marginal_likelihood)


@jit_internal
def _fit_rbf_term(
    basis_cache: BasisCache, response: ResponseData, parents: np.ndarray, additive_fit: GaussianFit
) -> tuple[BasisCache, GaussianFit]:
    """Return the cache with the RBF basis of `parents`, and the fit of the pruned additive terms plus that basis."""
    rbf_cache = add_rbf_basis(basis_cache, parents)
    pruned_design = prune_spline_terms(basis_cache, additive_fit.design, response.basis_size)
    design = add_joint_term(rbf_cache, pruned_design, INITIAL_PRECISION, False)
    initial_transform = additive_fit.theta[TRANSFORM_OFFSET:]
    return rbf_cache, fit_gaussian_model(rbf_cache, response, design, response.basis_size, initial_transform)


@jit_internal
def select_interactions(
    basis_cache: BasisCache,
    response: ResponseData,
    parents: np.ndarray,
    additive_fit: GaussianFit,
    interaction_penalty: float,
    use_rbf_term: bool,
) -> tuple[BasisCache, GaussianFit]:
    """Return the basis cache and the fit of the best model that extends `additive_fit`, or equals it.

    If `use_rbf_term` is set and a pair of parents passes the screening, an RBF term competes with the pairwise
    interactions. It has the same `interaction_penalty` as one of them.
    """
    if len(parents) < 2:
        return basis_cache, additive_fit
    initial_fit = _build_extensible_fit(basis_cache, response, parents, additive_fit)
    gains = initial_fit.estimate_interaction_gains(create_candidate_mask(parents))
    if is_below_screening_threshold(gains, interaction_penalty):
        return basis_cache, additive_fit

    rbf_cache = basis_cache
    rbf_fit = additive_fit
    rbf_margin = -np.inf
    if use_rbf_term:
        rbf_cache, rbf_fit = _fit_rbf_term(basis_cache, response, parents, additive_fit)
        rbf_margin = rbf_fit.log_marginal_likelihood - interaction_penalty - additive_fit.log_marginal_likelihood
    pairwise_fit, rbf_margin = select_pairwise_interactions(
        initial_fit,
        parents,
        gains,
        interaction_penalty,
        min_improvement=interaction_penalty,
        alternative_margin=rbf_margin,
    )
    return (rbf_cache, rbf_fit) if rbf_margin > 0 else (basis_cache, pairwise_fit.fit)
