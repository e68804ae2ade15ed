"""The post-nonlinear model as a family, and its Gaussian surrogates."""

from math import inf

import numpy as np

from recausal.data.dataset import Dataset
from recausal.models.design.local_fit import LocalFit
from recausal.models.families.base import Family, offset_log_marginal_likelihood
from recausal.models.families.post_nonlinear.distribution import PostNonlinearDistribution
from recausal.models.families.post_nonlinear.fit import PostNonlinearFit, fit_post_nonlinear_node, fit_surrogate_model
from recausal.models.families.post_nonlinear.fit_stages import PostNonlinearSettings
from recausal.models.families.post_nonlinear.response import build_gaussian_surrogate, build_post_nonlinear_table
from recausal.models.penalties import Penalties, compute_frequency_penalty
from recausal.runtime.thread_pool import ParallelMap
from recausal.search.local_score import ParentSet

# With more binary parents, the RBF centres cover many level combinations, and interactions need fewer parameters.
MAX_RBF_BINARY_PARENT_COUNT = 3
MAX_SURROGATE_RESPONSE_COUNT = 5  # basis functions of a categorical node
SURROGATE_RESPONSE_PENALTY = 1.5  # per parent, for each of those after the first


class PostNonlinearModel:
    """The bases and settings that all post-nonlinear fits of a dataset share.

    Any column can be a parent, and any that is not discrete can be the node. `use_extensions` adds the log-scale and
    RBF terms to the paper's model.
    """

    def __init__(
        self,
        dataset: Dataset,
        penalties: Penalties,
        parallel_map: ParallelMap = map,
        use_extensions: bool = False,
    ) -> None:
        self.table = build_post_nonlinear_table(dataset.columns, parallel_map)
        self.penalties = penalties
        self.settings = PostNonlinearSettings(
            penalties.per_interaction,
            penalties.per_scale_term,
            penalties.noise_correction,
            penalties.tolerance,
            use_extensions,
            use_extensions,
        )

    def fit_node(self, node: int, parents: ParentSet) -> PostNonlinearFit:
        """Return the penalised maximum-likelihood fit of `node` given `parents`."""
        settings = self.settings
        binary_parent_count = sum(self.table.covariates[parent].column.kind == "binary" for parent in parents)
        if binary_parent_count > MAX_RBF_BINARY_PARENT_COUNT:
            settings = settings._replace(use_rbf_term=False)
        parent_indices = np.array(parents, np.int64)
        return fit_post_nonlinear_node(
            self.table.basis_cache, self.table.responses[node], node, parent_indices, settings
        )


class PostNonlinearFamily(Family):
    """h(node) = f(parents) + noise, with an increasing h.

    Without `include_marginal_penalty`, the score omits a constant that matters only beside other families.
    """

    def __init__(self, model: PostNonlinearModel, node: int, include_marginal_penalty: bool = True) -> None:
        self.model = model
        self.node = node
        self.marginal_penalty = self._compute_marginal_penalty() if include_marginal_penalty else 0.0

    def _compute_marginal_penalty(self) -> float:
        """Return the penalty for an ordinal node's intervals, or else for the node's location and scale."""
        variable = self.model.table.response_variables[self.node]
        if variable.is_ordinal:
            return compute_frequency_penalty(variable.column)
        return 2 * self.model.penalties.per_parameter

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        return offset_log_marginal_likelihood(self.model.fit_node(self.node, parents).local_fit, -self.marginal_penalty)

    def build_distribution(self, parents: ParentSet) -> PostNonlinearDistribution:
        fit = self.model.fit_node(self.node, parents)
        return PostNonlinearDistribution(
            self.model.table, self.node, parents, fit, fit.local_fit.log_marginal_likelihood
        )


class GaussianSurrogate(Family):
    """The post-nonlinear model with Gaussian noise, fitted from the Gram matrix alone."""

    def __init__(self, model: PostNonlinearModel, node: int) -> None:
        self.basis_cache = model.table.basis_cache
        self.response = model.table.responses[node]
        self.node = node

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        return fit_surrogate_model(self.basis_cache, self.response, self.node, np.array(parents, np.int64))


class DiscreteGaussianSurrogate(Family):
    """Gaussian regressions of a discrete node's linear term or, if it is categorical, of its first basis functions."""

    def __init__(self, model: PostNonlinearModel, node: int) -> None:
        self.basis_cache = model.table.basis_cache
        self.node = node
        start, end = self.basis_cache.column_offsets[node : node + 2].tolist()
        response_count = 1 if self.basis_cache.linear_term_mask[node] else MAX_SURROGATE_RESPONSE_COUNT
        self.basis_indices = range(start, min(start + response_count, end))

    def fit(self, parents: ParentSet, incumbent: float = -inf) -> LocalFit:
        parent_indices = np.array(parents, np.int64)
        responses = (build_gaussian_surrogate(self.basis_cache, index) for index in self.basis_indices)
        fits = [fit_surrogate_model(self.basis_cache, response, self.node, parent_indices) for response in responses]
        return fits[0]._replace(
            log_marginal_likelihood=sum(fit.log_marginal_likelihood for fit in fits),
            toggle_gains=np.sum([fit.toggle_gains for fit in fits], axis=0),
        )

    def get_parent_penalty(self, penalties: Penalties) -> float:
        return penalties.per_parent + SURROGATE_RESPONSE_PENALTY * (len(self.basis_indices) - 1)
